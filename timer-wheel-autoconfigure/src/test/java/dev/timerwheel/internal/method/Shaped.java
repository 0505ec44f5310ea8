package dev.timerwheel.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One bean with a method of each shape, so that a promise can be tested on all of them. Each has 100 ms. */
class Shaped {

    @WheelTimeout(value = "100ms", fallback = "answer")
    String blocking(Callable<String> body, Supplier<String> answer) throws Exception {
        return body.call();
    }

    @WheelTimeout(value = "100ms", mode = TimeoutMode.COOPERATIVE, fallback = "answer")
    String cooperative(Callable<String> body, Supplier<String> answer) throws Exception {
        return body.call();
    }

    @WheelTimeout(value = "100ms", mode = TimeoutMode.ABANDON, fallback = "answer")
    String abandoned(Callable<String> body, Supplier<String> answer) throws Exception {
        return body.call();
    }

    String answer(Callable<String> body, Supplier<String> answer) {
        return answer.get();
    }

    @WheelTimeout(value = "100ms", fallback = "answerLater")
    CompletableFuture<String> future(Callable<CompletableFuture<String>> body, Supplier<String> answer)
            throws Exception {
        return body.call();
    }

    CompletableFuture<String> answerLater(Callable<CompletableFuture<String>> body, Supplier<String> answer) {
        return completedFuture(answer.get());
    }

    @WheelTimeout(value = "100ms", fallback = "answerOnce")
    Mono<String> mono(Mono<String> source, Supplier<String> answer) {
        return source;
    }

    Mono<String> answerOnce(Mono<String> source, Supplier<String> answer) {
        return Mono.fromSupplier(answer);
    }

    @WheelTimeout(value = "100ms", fallback = "answerMany")
    Flux<String> flux(Flux<String> source, Supplier<String> answer) {
        return source;
    }

    @WheelTimeout(idle = "100ms", fallback = "answerMany")
    Flux<String> idle(Flux<String> source, Supplier<String> answer) {
        return source;
    }

    Flux<String> answerMany(Flux<String> source, Supplier<String> answer) {
        return Mono.fromSupplier(answer).flux();
    }

    /** How to call each method alike. */
    enum Kind {
        BLOCKING,
        COOPERATIVE,
        ABANDONED,
        FUTURE,
        MONO,
        FLUX,
        IDLE;

        String timeoutName() {
            return "Shaped." + name().toLowerCase(Locale.ROOT);
        }

        boolean blocks() {
            return compareTo(FUTURE) < 0;
        }

        /** Makes a call whose work is the future that {@code body} returns, given the deadline that the work sees. */
        CompletableFuture<String> call(
                Shaped bean, Function<Optional<Deadline>, CompletableFuture<String>> body, Supplier<String> answer) {
            Callable<String> waiting = () -> body.apply(Deadline.current()).get();
            Mono<String> source =
                    Mono.deferContextual(context -> Mono.fromFuture(body.apply(context.getOrEmpty(Deadline.class))));
            try {
                return switch (this) {
                    case BLOCKING -> completedFuture(bean.blocking(waiting, answer));
                    case COOPERATIVE -> completedFuture(bean.cooperative(waiting, answer));
                    case ABANDONED -> completedFuture(bean.abandoned(waiting, answer));
                    case FUTURE -> bean.future(() -> body.apply(Deadline.current()), answer);
                    case MONO -> bean.mono(source, answer).toFuture();
                    case FLUX -> bean.flux(source.flux(), answer).last().toFuture();
                    case IDLE -> bean.idle(source.flux(), answer).last().toFuture();
                };
            } catch (Exception e) {
                return CompletableFuture.failedFuture(e);
            }
        }
    }
}
