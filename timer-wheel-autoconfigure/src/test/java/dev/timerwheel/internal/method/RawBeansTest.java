package dev.timerwheel.internal.method;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** Wherever the framework might keep a bean without its proxy, the limit holds or start-up says why not. */
@ExtendWith(OutputCaptureExtension.class)
class RawBeansTest {

    private static final String WARNING = "does not apply";

    private final Runs runs = new Runs();

    @Test
    void aBeanThatInjectsItselfHasItsLimitsAsAJobAndAListener(CapturedOutput output) {
        app(SelfInjecting.class).run(context -> {
            context.getBean(VirtualTime.class).advance(ofHours(1));
            assertThat(runs.all)
                    .containsExactlyInAnyOrder("init limited", "listener limited", "event limited", "job limited");
            assertThat(App.stats(context, "SelfInjecting.job").calls()).isOne();
        });
        assertThat(output).doesNotContain(WARNING, "without its limit");
    }

    @Test
    void soHaveTwoBeansThatInjectEachOther() {
        app(Ping.class, Pong.class).run(context -> {
            context.getBean(VirtualTime.class).advance(ofHours(1));
            assertThat(runs.all).containsExactlyInAnyOrder("ping limited", "pong limited");
        });
    }

    @Test
    void anyPostProcessorThatKeepsTheBeanGetsTheProxy() {
        app(Keeper.class, Ping.class, Pong.class)
                .run(context -> assertThat(context.getBean(Keeper.class).kept).isSameAs(context.getBean(Ping.class)));
    }

    @Test
    void aPrivateJobInACircularReferenceStillStartsAndTheLostLimitIsNamed(CapturedOutput output) {
        app(WithPrivateJob.class).run(context -> {
            context.getBean(VirtualTime.class).advance(ofHours(1));
            assertThat(runs.all).containsExactlyInAnyOrder("private unlimited", "job unlimited");
        });
        assertThat(output).contains("WithPrivateJob.job does not apply when it runs as a job", "the method tidy");
    }

    @Test
    void soDoesAJobOutsideTheInterfacesOfItsProxy(CapturedOutput output) {
        app(BehindInterface.class)
                .withPropertyValues("spring.aop.proxy-target-class=false")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).contains("BehindInterface.run does not apply when it runs as a job", "the method tidy");
    }

    @Test
    void whatAPostProcessorNeedsIsNamed(CapturedOutput output) {
        app(Needy.class, Plain.class, Products.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).contains("Plain.work does not apply at all", "Product.work does not apply at all");
    }

    @Test
    void aFinishedObjectIsNamedButNotAMock(CapturedOutput output) {
        App.runner()
                .withInitializer(context -> {
                    context.getBeanFactory().registerSingleton("mocked", mock(Plain.class));
                    context.getBeanFactory().registerSingleton("finished", new Plain());
                })
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).contains("the bean 'finished' has no proxy").doesNotContain("'mocked'");
    }

    @Test
    void lifecycleCallbacksAreNamed(CapturedOutput output) {
        app(Lifecycles.class).run(context -> assertThat(context).hasNotFailed());
        for (String method : List.of("warmUp", "flush", "open", "close")) {
            assertThat(output).contains("Connection." + method + " does not apply when Spring sets");
        }
        assertThat(output).doesNotContain("Connection.send");
    }

    @Test
    void callsThroughThisAreNamedAlsoInLambdasAndReferences(CapturedOutput output) {
        app(CallsItself.class).run(context -> assertThat(context).hasNotFailed());
        assertThat(output)
                .contains("CallsItself.work does not apply when it is called from configureTasks, supplier, tick:");
    }

    @Test
    void soundBeansGetNoWarning(CapturedOutput output) {
        app(Sound.class, Plain.class, Products.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).doesNotContain(WARNING);
    }

    private ApplicationContextRunner app(Class<?>... beans) {
        return App.runner(beans)
                .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                .withUserConfiguration(Scheduling.class)
                .withBean(Runs.class, () -> runs)
                .withAllowCircularReferences(true);
    }

    @EnableScheduling
    static class Scheduling {}

    static class Runs {
        final List<String> all = new ArrayList<>();

        void note(String what) {
            all.add(what + (Deadline.current().isPresent() ? " limited" : " unlimited"));
        }
    }

    abstract static class Noting {
        @Autowired
        Runs runs;
    }

    static class SelfInjecting extends Noting implements ApplicationListener<ContextRefreshedEvent> {
        @Autowired
        SelfInjecting self;

        @PostConstruct
        private void start() {
            self.init();
        }

        @WheelTimeout("1s")
        void init() {
            runs.note("init");
        }

        @Scheduled(cron = "0 0 * * * *")
        @WheelTimeout("1s")
        void job() {
            runs.note("job");
        }

        @EventListener(ContextRefreshedEvent.class)
        @WheelTimeout("1s")
        void event() {
            runs.note("event");
        }

        @Override
        @WheelTimeout("1s")
        public void onApplicationEvent(ContextRefreshedEvent event) {
            runs.note("listener");
        }
    }

    @WheelTimeout("1s")
    static class Ping extends Noting {
        @Autowired
        Pong pong;

        @Scheduled(cron = "0 0 * * * *")
        void job() {
            runs.note("ping");
        }
    }

    @WheelTimeout("1s")
    static class Pong extends Noting {
        @Autowired
        Ping ping;

        @Scheduled(cron = "0 0 * * * *")
        void job() {
            runs.note("pong");
        }
    }

    static class Keeper implements BeanPostProcessor {
        Object kept;

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Ping) {
                kept = bean;
            }
            return bean;
        }
    }

    static class WithPrivateJob extends Noting {
        @Autowired
        WithPrivateJob self;

        @Scheduled(cron = "0 0 * * * *")
        @WheelTimeout("1s")
        void job() {
            runs.note("job");
        }

        @Scheduled(cron = "0 0 * * * *")
        @SuppressWarnings("UnusedMethod")
        private void tidy() {
            runs.note("private");
        }
    }

    static class BehindInterface implements Runnable {
        @Autowired
        Runnable self;

        @Override
        @Scheduled(cron = "0 0 * * * *")
        @WheelTimeout("1s")
        public void run() {}

        @Scheduled(cron = "0 0 * * * *")
        public void tidy() {}
    }

    static class Plain {
        @WheelTimeout("1s")
        void work() {}
    }

    static class Product {
        @WheelTimeout("1s")
        void work() {}
    }

    static class Products implements FactoryBean<Product> {
        @Override
        public Product getObject() {
            return new Product();
        }

        @Override
        public Class<?> getObjectType() {
            return Product.class;
        }
    }

    static class Needy {
        @Bean
        static Eager eager(Plain plain, Product product) {
            return new Eager(plain, product);
        }
    }

    record Eager(Plain plain, Product product) implements BeanPostProcessor, PriorityOrdered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    static class Lifecycles {
        @Bean(initMethod = "open")
        Connection connection() {
            return new Connection();
        }
    }

    public static class Connection {
        @PostConstruct
        @WheelTimeout("1s")
        public void warmUp() {}

        @PreDestroy
        @WheelTimeout("1s")
        public void flush() {}

        @WheelTimeout("1s")
        public void open() {}

        @WheelTimeout("1s")
        public void close() {}

        @WheelTimeout("1s")
        public void send() {}
    }

    static class CallsItself implements SchedulingConfigurer {
        @WheelTimeout("1s")
        String work() {
            return "done";
        }

        @Scheduled(cron = "0 0 * * * *")
        void tick() {
            work();
        }

        @Bean
        Supplier<String> supplier() {
            return () -> work().strip();
        }

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addCronTask(this::work, "0 0 * * * *");
        }
    }

    static class Sound {
        @Lazy
        @Autowired
        Sound self;

        @WheelTimeout("1s")
        int depth(int n) {
            return n == 0 ? 0 : depth(n - 1) + 1;
        }

        int throughTheProxy() {
            return self.depth(1);
        }

        int throughAnother(Sound other) {
            return other.depth(1);
        }

        int throughAProvider(Supplier<Sound> provider) {
            return provider.get().depth(1);
        }
    }
}
