package dev.timerwheel.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

/** A fallback answers its own call's limit, and not that of another call of the same method. */
class RecursionTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Tree.class);

    /** Only the root's fallback has an answer. The others pass the timeout on. */
    static class Tree {

        @WheelTimeout(value = "100ms", fallback = "answer")
        String blocking(boolean root, Supplier<String> body) {
            return body.get();
        }

        String answer(boolean root, Supplier<String> body, WheelTimeoutException e) {
            if (root) {
                return "answer";
            }
            throw e;
        }

        @WheelTimeout(value = "100ms", fallback = "answerLater")
        CompletableFuture<String> future(boolean root, Supplier<CompletableFuture<String>> body) {
            return body.get();
        }

        CompletableFuture<String> answerLater(
                boolean root, Supplier<CompletableFuture<String>> body, WheelTimeoutException e) {
            return root ? CompletableFuture.completedFuture("answer") : CompletableFuture.failedFuture(e);
        }

        @WheelTimeout(value = "100ms", fallback = "answer")
        Mono<String> mono(boolean root, Mono<String> source) {
            return source;
        }

        Mono<String> answer(boolean root, Mono<String> source, WheelTimeoutException e) {
            return root ? Mono.just("answer") : Mono.error(e);
        }
    }

    private static Tree tree() {
        return app.bean(Tree.class);
    }

    @Test
    void limitOfABlockingRootIsAnsweredOnlyThere() {
        assertThat(tree().blocking(true, () -> {
                    app.advance(50);
                    return tree().blocking(false, () -> {
                        app.advance(50);
                        return "late";
                    });
                }))
                .isEqualTo("answer");
    }

    @Test
    void timeoutOfAnotherCallsFuturePassesThrough() {
        CompletableFuture<String> leaf = tree().future(false, CompletableFuture::new);
        app.advance(50);
        CompletableFuture<String> root = tree().future(true, () -> leaf);
        app.advance(50);
        assertThat(root).isCompletedExceptionally();
        assertThatThrownBy(root::join).hasCauseInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void timeoutOfAnotherCallThatTheBodyThrowsPassesThrough() {
        CompletableFuture<String> leaf = tree().future(false, CompletableFuture::new);
        app.advance(100);
        assertThatThrownBy(() -> tree().future(true, () -> CompletableFuture.completedFuture(leaf.join())))
                .hasCauseInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void timeoutOfAnotherSubscriptionPassesThrough() {
        Mono<String> leaf = Mono.fromFuture(tree().mono(false, Mono.never()).toFuture());
        app.advance(50);
        CompletableFuture<String> root = tree().mono(true, leaf).toFuture();
        app.advance(50);
        assertThat(root).isCompletedExceptionally();
        assertThatThrownBy(root::join).hasCauseInstanceOf(WheelTimeoutException.class);
    }
}
