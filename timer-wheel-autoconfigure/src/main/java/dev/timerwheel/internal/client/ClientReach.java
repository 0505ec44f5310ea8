package dev.timerwheel.internal.client;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Tells which of the application's clients a deadline reaches, and why it does not reach the others. */
public final class ClientReach {

    private static final String NO_ADAPTER =
            "There is no adapter for this kind of client, so a call can outlast its limit while it waits for it";

    private final ClientSwitch clientSwitch;
    private final ConfigurableListableBeanFactory beans;

    public ClientReach(ClientSwitch clientSwitch, ConfigurableListableBeanFactory beans) {
        this.clientSwitch = clientSwitch;
        this.beans = beans;
    }

    /**
     * An entry of the endpoint's {@code clients}.
     *
     * @param reason why it is not reached, or what it falls short of although it is
     */
    public record Entry(
            String kind,
            String bean,
            boolean reached,
            @Nullable String reason) {}

    public List<Entry> entries() {
        List<ClientSurvey> surveys =
                beans.getBeanProvider(ClientSurvey.class).stream().toList();
        return Arrays.stream(ClientKind.values())
                .flatMap(kind -> entries(
                        kind,
                        surveys.stream().filter(survey -> survey.kind() == kind).toList()))
                .toList();
    }

    /** Returns the names of the beans of a type, without creating any. A scoped bean goes by its proxy's name. */
    static Stream<String> beanNames(ConfigurableListableBeanFactory beans, Class<?> type) {
        return Arrays.stream(beans.getBeanNamesForType(type, true, false))
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name));
    }

    private Stream<Entry> entries(ClientKind kind, List<ClientSurvey> surveys) {
        String whyOff = clientSwitch.whyOff(kind);
        if (whyOff == null && !surveys.isEmpty()) {
            return surveys.stream()
                    .flatMap(survey -> survey.clients().stream())
                    .map(client -> new Entry(kind.label(), client.bean(), client.reached(), client.shortfall()));
        }
        ClassLoader loader = beans.getBeanClassLoader();
        return kind.beanTypes.stream()
                .filter(type -> ClassUtils.isPresent(type, loader))
                .flatMap(type -> beanNames(beans, ClassUtils.resolveClassName(type, loader)))
                .map(bean -> new Entry(kind.label(), bean, false, Objects.requireNonNullElse(whyOff, NO_ADAPTER)));
    }
}
