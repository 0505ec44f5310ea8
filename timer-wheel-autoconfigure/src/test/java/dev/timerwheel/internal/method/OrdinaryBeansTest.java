package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.annotation.Observed;
import io.micrometer.observation.aop.ObservedAspect;
import jakarta.annotation.PostConstruct;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** The limit and the fallback hold however the bean is made, wrapped and called. */
class OrdinaryBeansTest {

    interface Quotes {
        String quote();
    }

    static class Slow implements Quotes {
        private final VirtualTime time;

        Slow(VirtualTime time) {
            this.time = time;
        }

        @Override
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String quote() {
            time.advance(ofMillis(100));
            return "late";
        }

        String answer() {
            return "answer";
        }
    }

    @Scope(scopeName = "thread", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Scoped extends Slow {
        Scoped(VirtualTime time) {
            super(time);
        }
    }

    record Factory(VirtualTime time) implements FactoryBean<Quotes> {
        @Override
        public Quotes getObject() {
            return new Slow(time);
        }

        @Override
        public Class<?> getObjectType() {
            return Quotes.class;
        }
    }

    static class Listener {
        @Autowired
        private Quotes quotes;

        @Autowired
        private VirtualTime time;

        private final List<String> heard = new ArrayList<>();

        @PostConstruct
        void start() {
            heard.add(quotes.quote());
        }

        @EventListener
        @WheelTimeout(value = "100ms", fallback = "missed")
        void on(String event) {
            time.advance(ofMillis(100));
        }

        void missed(String event) {
            heard.add("missed " + event);
        }

        List<String> heard() {
            return heard;
        }
    }

    @Aspect
    static class Logging {
        @Before("execution(* watched(..))")
        void log() {}

        @Around("execution(* retried(..))")
        Object retry(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (RuntimeException e) {
                return call.proceed(new Object[] {(Runnable) () -> {}});
            }
        }
    }

    @EnableAsync
    @EnableCaching
    static class Background {
        @Bean
        SimpleAsyncTaskExecutor taskExecutor() {
            return new SimpleAsyncTaskExecutor();
        }

        @Bean
        ConcurrentMapCacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        ObservedAspect observedAspect() {
            return new ObservedAspect(ObservationRegistry.create());
        }
    }

    static class Reports {
        @Async
        @Observed
        @Cacheable(cacheNames = "reports", key = "'one'")
        @WheelTimeout(value = "100ms", fallback = "answer")
        public CompletableFuture<String> watched(Runnable body) {
            body.run();
            return CompletableFuture.completedFuture("done");
        }

        @Async
        @WheelTimeout(value = "100ms", fallback = "answer")
        public CompletableFuture<String> retried(Runnable body) {
            body.run();
            return CompletableFuture.completedFuture("done");
        }

        CompletableFuture<String> answer(Runnable body) {
            return CompletableFuture.completedFuture("answer");
        }
    }

    private static ApplicationContextRunner wrapping(UnaryOperator<Quotes> wrap) {
        return App.runner(Slow.class).withBean(BeanPostProcessor.class, () -> new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return bean instanceof Quotes quotes ? wrap.apply(quotes) : bean;
            }
        });
    }

    private static ApplicationContextRunner proxying(Consumer<ProxyFactory> settings) {
        return wrapping(quotes -> {
            ProxyFactory factory = new ProxyFactory();
            factory.setTarget(quotes);
            factory.addInterface(Quotes.class);
            settings.accept(factory);
            return (Quotes) factory.getProxy();
        });
    }

    private static void assertAnswers(ApplicationContextRunner runner) {
        runner.run(context -> assertThat(context.getBean(Quotes.class).quote()).isEqualTo("answer"));
    }

    @Test
    void beanInsideAPlainWrapperIsGuarded() {
        assertAnswers(wrapping(quotes -> () -> quotes.quote().strip()));
    }

    @Test
    void beanInsideAnOpaqueProxyIsGuarded() {
        assertAnswers(proxying(factory -> factory.setOpaque(true)));
    }

    @Test
    void beanInsideAFrozenProxyIsGuarded() {
        assertAnswers(proxying(factory -> factory.setFrozen(true)));
    }

    @Test
    void frozenProxyThatMustTakeOurAdviceStopsStartUp() {
        App.runner(Slow.class)
                .withInitializer(context -> context.addBeanFactoryPostProcessor(
                        beans -> beans.getBeanDefinition(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
                                .getPropertyValues()
                                .add("frozen", true)))
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContaining("@WheelTimeout on Slow.quote cannot take effect")
                        .hasMessageContaining("frozen"));
    }

    @Test
    void scopedBeansAndFactoryProductsAreGuarded() {
        assertAnswers(App.runner(Factory.class));
        assertAnswers(App.runner(Scoped.class)
                .withInitializer(context -> context.getBeanFactory().registerScope("thread", new SimpleThreadScope())));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callsFromPostConstructAndEventsAreGuarded(boolean lazy) {
        App.runner(Slow.class, Listener.class)
                .withInitializer(context -> {
                    if (lazy) {
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
                    }
                })
                .run(context -> {
                    context.publishEvent("news");
                    assertThat(context.getBean(Listener.class).heard()).containsExactly("answer", "missed news");
                });
    }

    @Test
    void asyncFutureEndsOnTimeBehindAdviceThatOnlyWatches() {
        App.runner(Background.class, Logging.class, Reports.class).run(context -> {
            Reports reports = context.getBean(Reports.class);
            Runnable overrun = () -> context.getBean(VirtualTime.class).advance(ofMillis(100));
            CompletableFuture<Void> release = new CompletableFuture<>();
            try {
                assertThat(reports.watched(() -> {
                            overrun.run();
                            release.join();
                        }))
                        .succeedsWithin(ofSeconds(10))
                        .isEqualTo("answer");
            } finally {
                release.complete(null);
            }
            assertThat(reports.watched(() -> {})).succeedsWithin(ofSeconds(30)).isEqualTo("done");
            assertThat(reports.retried(overrun)).succeedsWithin(ofSeconds(30)).isEqualTo("done");
        });
    }
}
