package dev.timerwheel.internal.method;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.SkipException;
import reactor.core.publisher.Flux;

/** Runs the Reactive Streams TCK, which is written for TestNG, on a stream with both limits. */
class ReactiveStreamsRulesTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Work.class);

    static class Work {

        @WheelTimeout(value = "1h", idle = "1m")
        Flux<Long> stream(Flux<Long> source) {
            return source;
        }
    }

    @TestFactory
    Stream<DynamicTest> timedStreamKeepsTheRules() {
        Rules rules = new Rules(app.bean(Work.class));
        return Arrays.stream(PublisherVerification.class.getMethods())
                .filter(rule -> rule.getName().matches("(required|stochastic|optional)_.*"))
                .map(rule -> DynamicTest.dynamicTest(rule.getName(), () -> check(rules, rule)));
    }

    private static void check(Rules rules, Method rule) throws Throwable {
        rules.setUp();
        try {
            rule.invoke(rules);
        } catch (InvocationTargetException e) {
            // The TCK skips an optional rule that the publisher does not keep.
            if (e.getCause() instanceof SkipException && rule.getName().startsWith("optional")) {
                Assumptions.abort(e.getCause().getMessage());
            }
            throw e.getCause();
        }
    }

    private static final class Rules extends PublisherVerification<Long> {

        private final Work work;

        Rules(Work work) {
            super(new TestEnvironment(10_000, 20, 20));
            this.work = work;
        }

        @Override
        public Publisher<Long> createPublisher(long elements) {
            Flux<Long> naturals = Flux.generate(() -> 0L, (next, sink) -> {
                sink.next(next);
                return next + 1;
            });
            return work.stream(naturals.take(elements));
        }

        @Override
        public Publisher<Long> createFailedPublisher() {
            return work.stream(Flux.error(new IllegalStateException()));
        }
    }
}
