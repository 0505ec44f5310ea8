package dev.timerwheel.bench;

import dev.timerwheel.WheelTimeout;
import io.github.resilience4j.springboot3.timelimiter.autoconfigure.TimeLimiterAutoConfiguration;
import io.github.resilience4j.springboot3.timelimiter.autoconfigure.TimeLimiterMetricsAutoConfiguration;
import io.github.resilience4j.timelimiter.annotation.TimeLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Statistic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.export.prometheus.PrometheusMetricsExportAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.Configurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** A bean method that returns at once, called through its Spring proxy in an application with Prometheus meters. */
@Warmup(iterations = 6, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class ProxyBenchmark extends CostBenchmark {

    private static final String NAME = "quote";

    private ConfigurableApplicationContext context;
    private Service service;

    @Setup
    public void start() {
        switch (subject) {
            case PLAIN -> {
                ProxyFactory proxy = new ProxyFactory(new Service());
                proxy.setProxyTargetClass(true);
                proxy.addAdvice((MethodInterceptor) MethodInvocation::proceed);
                service = (Service) proxy.getProxy();
            }
            case WHEEL -> startApplication(WheelService.class, starterConfigurations());
            case RESILIENCE4J ->
                startApplication(
                        Resilience4jService.class,
                        List.of(TimeLimiterAutoConfiguration.class, TimeLimiterMetricsAutoConfiguration.class));
            default -> throw new IllegalArgumentException(subject.id() + " has no annotation");
        }
    }

    /** Resilience4j's scheduler would keep the JVM alive. Closing at once would be charged to the last iteration. */
    @TearDown
    public void allowExit() {
        if (subject == Subject.RESILIENCE4J) {
            CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(context::close);
        }
    }

    @Benchmark
    public Object proxy() {
        return service.quote();
    }

    private void startApplication(Class<? extends Service> bean, List<Class<?>> subjectConfigurations) {
        List<Class<?>> configurations = new ArrayList<>(subjectConfigurations);
        configurations.addAll(List.of(
                AopAutoConfiguration.class,
                MetricsAutoConfiguration.class,
                CompositeMeterRegistryAutoConfiguration.class,
                PrometheusMetricsExportAutoConfiguration.class,
                ObservationAutoConfiguration.class));
        context = new SpringApplicationBuilder(bean)
                .sources(Configurations.getClasses(AutoConfigurations.of(configurations.toArray(Class<?>[]::new))))
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties("resilience4j.timelimiter.instances." + NAME + ".timeout-duration=30s")
                .run();
        service = context.getBean(bean);
        service.quote();
        if (countedCalls() == 0) {
            throw new IllegalStateException("No meter counted the call, so the annotation is not in effect");
        }
    }

    private double countedCalls() {
        return context.getBean(MeterRegistry.class).getMeters().stream()
                .filter(meter -> NAME.equals(meter.getId().getTag("name")))
                .flatMap(meter -> StreamSupport.stream(meter.measure().spliterator(), false))
                .filter(measurement -> measurement.getStatistic() == Statistic.COUNT)
                .mapToDouble(measurement -> measurement.getValue())
                .sum();
    }

    private static List<Class<?>> starterConfigurations() {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.timerwheel."))
                .<Class<?>>map(name -> ClassUtils.resolveClassName(name, null))
                .toList();
    }

    static class Service {

        public Object quote() {
            return "done";
        }
    }

    static class WheelService extends Service {

        @Override
        @WheelTimeout(value = "30s", name = NAME)
        public Object quote() {
            return "done";
        }
    }

    static class Resilience4jService extends Service {

        /** Its annotation needs a future. A completed one spares it the pool that blocking work would need. */
        @Override
        @TimeLimiter(name = NAME)
        public CompletableFuture<Object> quote() {
            return CompletableFuture.completedFuture("done");
        }
    }
}
