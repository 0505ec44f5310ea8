package dev.timerwheel.internal.client.okhttp;

import dev.timerwheel.internal.client.Callbacks;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import okhttp3.Interceptor;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes the customizer for one vendor's models in Spring AI 2, which needs Boot 4, and lists those models. */
final class ModelClients implements FactoryBean<Object>, ClientSurvey {

    static final String OPENAI = "org.springframework.ai.openai.http.okhttp.OpenAiHttpClientBuilderCustomizer";
    static final String ANTHROPIC = "org.springframework.ai.anthropic.http.okhttp.AnthropicHttpClientBuilderCustomizer";

    private static final String EARLY_STREAM = "The request of a stream is cancelled only once its headers have come";

    private final Class<?> customizer;
    private final ConfigurableListableBeanFactory beans;
    private final Set<String> customized = ConcurrentHashMap.newKeySet();

    ModelClients(String customizer, ConfigurableListableBeanFactory beans) {
        this.customizer = ClassUtils.resolveClassName(customizer, beans.getBeanClassLoader());
        this.beans = beans;
    }

    @Override
    public Object getObject() {
        return Callbacks.of(customizer, builder -> {
            ReflectionUtils.invokeMethod(
                    ClassUtils.getMethod(builder.getClass(), "interceptor", Interceptor.class),
                    builder,
                    new DeadlineInterceptor(true));
            models().filter(beans::isCurrentlyInCreation).forEach(customized::add);
        });
    }

    @Override
    public Class<?> getObjectType() {
        return customizer;
    }

    @Override
    public ClientKind kind() {
        return ClientKind.OKHTTP;
    }

    @Override
    public List<Client> clients() {
        String byHand = "It was built by hand. Give its builder the " + customizer.getSimpleName() + " beans";
        return models().map(name -> customized.contains(name) || !beans.containsSingleton(name)
                        ? new Client(name, typeOf(name).endsWith(".OpenAiChatModel") ? EARLY_STREAM : null)
                        : new Client(name, false, byHand))
                .toList();
    }

    private Stream<String> models() {
        String vendor = customizer.getPackageName().replace("http.okhttp", "");
        Class<?> model = ClassUtils.resolveClassName("org.springframework.ai.model.Model", beans.getBeanClassLoader());
        return Arrays.stream(beans.getBeanNamesForType(model, true, false))
                .filter(name -> typeOf(name).startsWith(vendor));
    }

    private String typeOf(String bean) {
        return Objects.requireNonNullElse(beans.getType(bean, false), Object.class)
                .getName();
    }
}
