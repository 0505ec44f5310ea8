package dev.timerwheel.autoconfigure;

import dev.timerwheel.internal.ConditionalOnSwitch;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Adds the starter to every test slice, such as {@code @WebMvcTest}. Only Spring's test framework loads this class. */
final class TestSliceCustomizerFactory implements ContextCustomizerFactory {

    /** What makes a test a slice, on Boot 3 and 4. */
    private static final String SLICE = "org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration";

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        MergedAnnotation<?> slice = MergedAnnotations.search(MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .withEnclosingClasses(TestContextAnnotationUtils::searchEnclosingClass)
                .from(testClass)
                .get(SLICE);
        // A context that was processed ahead of time has the beans already.
        return slice.isPresent() && !slice.getBoolean("enabled") && !AotDetector.useGeneratedArtifacts()
                ? new AddStarter()
                : null;
    }

    /** A record, since tests share a context only if their customizers are equal. */
    private record AddStarter() implements ContextCustomizer {

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration test) {
            new AnnotatedBeanDefinitionReader(
                            (BeanDefinitionRegistry) context.getBeanFactory(), context.getEnvironment())
                    .register(StarterImport.class);
        }
    }

    @ImportAutoConfiguration({TimerWheelAutoConfiguration.class, SliceAutoConfiguration.class})
    static class StarterImport {}

    /** Last, so that it sees the slice's {@code DataSource}. */
    @AutoConfiguration
    @AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
    @ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
    static class SliceAutoConfiguration {

        /** A slice leaves out Boot's choice of class proxies. A timed controller with an interface would lose its mappings. */
        @Bean
        @ConditionalOnBooleanProperty(
                name = {"spring.aop.auto", "spring.aop.proxy-target-class"},
                matchIfMissing = true)
        static BeanFactoryPostProcessor timerWheelClassProxies() {
            return beans -> AopConfigUtils.forceAutoProxyCreatorToUseClassProxying((BeanDefinitionRegistry) beans);
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnBean(DataSource.class)
        @Import(TimerWheelDurableAutoConfiguration.class)
        static class Durable {}
    }
}
