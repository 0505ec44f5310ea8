package dev.timerwheel.operating;

import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** The beans of the applications in this package. Their work takes virtual time. */
final class Shop {

    private Shop() {}

    static class Orders {

        private final VirtualTime time;
        private final Payments payments;

        Orders(VirtualTime time, Payments payments) {
            this.time = time;
            this.payments = payments;
        }

        @WheelTimeout("750ms")
        public String place(long millis) {
            time.advance(Duration.ofMillis(millis));
            return Deadline.current().isPresent() ? "placed under a deadline" : "placed";
        }

        @WheelTimeout("750ms")
        public String during(Runnable work) {
            work.run();
            return "done";
        }

        @WheelTimeout(value = "750ms", fallback = "later")
        public String checkOut() {
            spend(time, "jdbc", 300);
            time.advance(Duration.ofMillis(10));
            payments.charge();
            return "paid";
        }

        String later() {
            return "pay later";
        }

        @Transactional
        @WheelTimeout("750ms")
        public void save() {}
    }

    static class Payments {

        private final VirtualTime time;

        Payments(VirtualTime time) {
            this.time = time;
        }

        @WheelTimeout("5s")
        public void charge() {
            spend(time, "http", 440);
        }
    }

    static class Reports {

        @WheelTimeout("none")
        public Stream<String> lines() {
            return Stream.of("line");
        }

        @WheelTimeout("none")
        public Future<String> plainFuture() {
            return new CompletableFuture<>();
        }

        @WheelTimeout("none")
        public CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }

        @WheelTimeout("none")
        public Mono<String> mono() {
            return Mono.never();
        }
    }

    private static void spend(VirtualTime time, String client, long millis) {
        Deadline.Registration wait = Deadline.blockedOn(client);
        try (wait) {
            time.advance(Duration.ofMillis(millis));
        }
    }
}
