package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.annotation.AliasFor;

/** Which annotation applies to which method, through each kind of proxy and bean. */
@ExtendWith(OutputCaptureExtension.class)
class PlacementTest {

    /** Returns the limit that the calling method runs under, in milliseconds, or 0. */
    static long limit() {
        return Deadline.current()
                .map(deadline -> deadline.remaining().toMillis())
                .orElse(0L);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @WheelTimeout
    @interface Remote {
        @AliasFor(annotation = WheelTimeout.class)
        String value() default "7ms";
    }

    static class Base {
        long inherited() {
            return limit();
        }
    }

    @WheelTimeout(value = "1ms", fallback = "answer")
    static class OnClass extends Base {
        long plain() {
            return limit();
        }

        @WheelTimeout("2ms")
        long own() {
            return limit();
        }

        @Remote
        long meta() {
            return limit();
        }

        @Remote("8ms")
        long alias() {
            return limit();
        }

        @WheelTimeout("none")
        Stream<Long> exempt() {
            return Stream.of(limit());
        }

        long answer() {
            return limit();
        }

        @Override
        public String toString() {
            return "limit " + limit();
        }
    }

    @WheelTimeout("3ms")
    interface Api<T> {
        long plain();

        @WheelTimeout("4ms")
        long declared();

        @WheelTimeout("4ms")
        long overridden();

        @WheelTimeout(value = "5ms", fallback = "answer")
        T generic(T argument);
    }

    static class Service implements Api<Long>, Supplier<Long> {
        @Autowired
        private VirtualTime time;

        @Override
        public long plain() {
            return limit();
        }

        @Override
        public long declared() {
            return limit();
        }

        @Override
        @WheelTimeout("6ms")
        public long overridden() {
            return limit();
        }

        @Override
        public Long generic(Long millis) {
            time.advance(ofMillis(millis));
            return limit();
        }

        @SuppressWarnings("unused") // a fallback
        private Long answer(Long millis) {
            return -time.elapsed().toMillis();
        }

        @Override
        public Long get() {
            return limit();
        }
    }

    static class Hen {
        @Autowired
        private Egg egg;

        @WheelTimeout("1ms")
        long call() {
            return limit();
        }

        Egg egg() {
            return egg;
        }
    }

    static class Egg {
        @Autowired
        private Hen hen;

        @WheelTimeout("2ms")
        long call() {
            return limit();
        }

        Hen hen() {
            return hen;
        }
    }

    static class Starter implements InitializingBean {
        @Autowired
        private OnClass bean;

        long limitAtStart;

        @Override
        public void afterPropertiesSet() {
            limitAtStart = bean.plain();
        }
    }

    @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Fresh {
        @WheelTimeout("9ms")
        long call() {
            return limit();
        }
    }

    interface Lookup {
        @WheelTimeout("10ms")
        long call();
    }

    static class Factories {
        @Bean
        Lookup lambda() {
            return PlacementTest::limit;
        }

        @Bean
        Lookup again(Lookup lambda) {
            return lambda;
        }

        @Bean
        TimerWheel wheel(Lookup lambda, VirtualTime time) {
            return TimerWheel.builder().virtualTime(time).build();
        }
    }

    static class Needy implements BeanPostProcessor {
        Needy(OnClass bean) {
            bean.own();
        }
    }

    @Test
    void methodsOwnAnnotationWinsOverItsClasss(CapturedOutput output) {
        App.runner(OnClass.class, Starter.class, Fresh.class).run(context -> {
            OnClass bean = context.getBean(OnClass.class);
            assertThat(List.of(bean.plain(), bean.inherited(), bean.own(), bean.meta(), bean.alias()))
                    .containsExactly(1L, 1L, 2L, 7L, 8L);
            assertThat(bean.exempt()).containsExactly(0L);
            assertThat(bean.answer()).isZero();
            assertThat(bean).hasToString("limit 0");
            assertThat(context.getBean(Starter.class).limitAtStart).isOne();
            assertThat(context.getBean(Fresh.class).call()).isEqualTo(9);
            assertThat(App.stats(context, "Fresh.call").calls()).isOne();
            assertThat(output).doesNotContain("not eligible");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @SuppressWarnings("unchecked")
    void interfacesAnnotationsCoverItsOwnMethodsThroughEitherKindOfProxy(boolean subclass) {
        App.runner(Service.class)
                .withPropertyValues("spring.aop.proxy-target-class=" + subclass)
                .run(context -> {
                    Api<Long> api = context.getBean(Api.class);
                    assertThat(Proxy.isProxyClass(api.getClass())).isNotEqualTo(subclass);
                    assertThat(List.of(api.plain(), api.declared(), api.overridden(), api.generic(0L)))
                            .containsExactly(3L, 4L, 6L, 5L);
                    assertThat(((Supplier<Long>) api).get()).isZero();
                    assertThat(api.generic(20L)).isEqualTo(-20);
                    assertThat(App.stats(context, "Service.generic").calls()).isEqualTo(2);
                });
    }

    @Test
    void circularReferencesGetTheGuardedProxy() {
        App.runner(Hen.class, Egg.class).withAllowCircularReferences(true).run(context -> {
            assertThat(context.getBean(Hen.class).egg().call()).isEqualTo(2);
            assertThat(context.getBean(Egg.class).hen().call()).isOne();
            assertThat(App.stats(context, "Hen.call").calls()).isOne();
        });
    }

    @Test
    void lambdaThatTheWheelDependsOnAndThatHasTwoNamesIsTimedOnce() {
        App.runner(Factories.class).run(context -> {
            assertThat(context.getBean("again", Lookup.class).call()).isEqualTo(10);
            assertThat(App.stats(context, "Lookup.call").calls()).isOne();
        });
    }

    @Test
    void beanThatAPostProcessorNeedsIsGuardedOnceStartedAndWarnsBefore(CapturedOutput output) {
        App.runner(Needy.class, OnClass.class).run(context -> {
            assertThat(context.getBean(OnClass.class).plain()).isOne();
            assertThat(output).contains("OnClass.own was called without its limit");
        });
    }
}
