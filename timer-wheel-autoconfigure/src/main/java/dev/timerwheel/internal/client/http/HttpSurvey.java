package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Lists the blocking clients that are beans. A builder stands for the clients that are built from it. */
record HttpSurvey(ConfigurableListableBeanFactory beans) implements ClientSurvey {

    private static final Pattern CLIENT_OR_BUILDER = Pattern.compile("RestClient|RestTemplate|WebClient");

    @Override
    public ClientKind kind() {
        return ClientKind.HTTP;
    }

    @Override
    public List<Client> clients() {
        return Arrays.stream(beans.getBeanDefinitionNames())
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
                .map(this::asClient)
                .filter(Objects::nonNull)
                .toList();
    }

    private @Nullable Client asClient(String name) {
        Class<?> type = Objects.requireNonNullElse(beans.getType(name, false), Object.class);
        Object bean = beneathAdvice(beans.getSingleton(name));
        if (RestClient.class.isAssignableFrom(type) || RestTemplate.class.isAssignableFrom(type)) {
            return new Client(
                    name, bean == null || bean instanceof FactoryBean ? null : BlockingClients.shortfall(bean));
        }
        boolean isBuilder = RestClient.Builder.class.isAssignableFrom(type) || BlockingClients.isTemplateBuilder(type);
        // Spring names the interfaces of a service group "group#interface". Nothing else marks them.
        if (isBuilder ? isUsedByTheApplication(name) : isService(bean) && name.contains("#")) {
            return new Client(
                    name, BlockingClients.shortfallOfBuilt(beans.getSingleton("clientHttpRequestFactoryBuilder")));
        }
        return isService(bean)
                        && Arrays.stream(beans.getDependenciesForBean(name)).noneMatch(this::isClientOrBuilder)
                ? new Client(
                        name,
                        "Its @Bean method takes no client or builder, so its client may be out of reach."
                                + " Give it Boot's RestClient.Builder or WebClient.Builder as a parameter")
                : null;
    }

    /** Boot always has its builders, and some of its own beans ask for them. */
    private boolean isUsedByTheApplication(String builder) {
        return Arrays.stream(beans.getDependentBeans(builder))
                .map(beans::getSingleton)
                .anyMatch(user -> user != null && !user.getClass().getName().startsWith("org.springframework."));
    }

    private boolean isClientOrBuilder(String name) {
        Class<?> type = beans.containsBean(name) ? beans.getType(name, false) : null;
        return type != null && CLIENT_OR_BUILDER.matcher(type.getName()).find();
    }

    private static boolean isService(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && Arrays.stream(proxy.getAdvisors())
                        .map(advisor -> advisor.getAdvice().getClass().getName())
                        .anyMatch(advice -> advice.endsWith("$HttpServiceMethodInterceptor"));
    }

    private static @Nullable Object beneathAdvice(@Nullable Object bean) {
        Object target = bean == null ? null : AopProxyUtils.getSingletonTarget(bean);
        return target == null ? bean : beneathAdvice(target);
    }
}
