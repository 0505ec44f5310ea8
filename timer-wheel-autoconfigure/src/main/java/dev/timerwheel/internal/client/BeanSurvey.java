package dev.timerwheel.internal.client;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Internal. The survey of a kind whose clients are the beans of one type. */
public final class BeanSurvey<T> implements ClientSurvey {

    private final ClientKind kind;
    private final ConfigurableListableBeanFactory beans;
    private final Class<T> type;
    private final Function<@Nullable T, @Nullable String> shortfall;

    /** @param shortfall is given the bean, or null if that has not been created yet */
    public BeanSurvey(
            ClientKind kind,
            ConfigurableListableBeanFactory beans,
            Class<T> type,
            Function<@Nullable T, @Nullable String> shortfall) {
        this.kind = kind;
        this.beans = beans;
        this.type = type;
        this.shortfall = shortfall;
    }

    @Override
    public ClientKind kind() {
        return kind;
    }

    @Override
    public List<Client> clients() {
        return Arrays.stream(beans.getBeanNamesForType(type, true, false))
                .map(name -> new Client(name, shortfall.apply(ifCreated(name))))
                .toList();
    }

    private @Nullable T ifCreated(String name) {
        Object bean = beans.getSingleton(name);
        return type.isInstance(bean) ? type.cast(bean) : null;
    }
}
