package dev.timerwheel.internal.client;

import dev.timerwheel.internal.call.Stages;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodySubscriber;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.ThrowingConsumer;

/**
 * A response of the JDK's client that is safe to cancel. The client may pool a connection before it completes its own
 * future, and cancelling that future then closes the connection under a stranger's request. So that future is cancelled only
 * until the headers arrive, and after that the subscription to the body. Thread-safe.
 */
public final class JdkResponseFuture<T> extends CompletableFuture<HttpResponse<T>> {

    private volatile @Nullable CompletableFuture<HttpResponse<T>> sent; // set before anyone can cancel
    private volatile @Nullable Closeable body;
    private volatile boolean bodyCancelled;

    private JdkResponseFuture() {}

    static <T> JdkResponseFuture<T> send(HttpClient client, HttpRequest request, BodyHandler<T> handler) {
        JdkResponseFuture<T> future = new JdkResponseFuture<>();
        CompletableFuture<HttpResponse<T>> sent =
                client.sendAsync(request, headers -> future.headersAreIn(handler.apply(headers)));
        future.sent = sent;
        var unused = sent.whenComplete((response, failure) -> Stages.complete(future, response, failure));
        return future;
    }

    /** Ends the request, unless the response has been handed out. */
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (!super.cancel(mayInterruptIfRunning)) {
            return false;
        }
        cancelBody();
        // A body that begins after this look finds itself cancelled, and so does not pool its connection.
        if (body == null) {
            Objects.requireNonNull(sent).cancel(true);
        }
        return true;
    }

    /** Ends what is left of the body, now or when it begins. */
    public void cancelBody() {
        bodyCancelled = true;
        Closeable begun = body;
        if (begun != null) {
            ThrowingConsumer.of(Closeable::close).accept(begun);
        }
    }

    /** It must not wait for a cancel: on HTTP/2 the client holds a lock here that its cancel needs. */
    private BodySubscriber<T> headersAreIn(BodySubscriber<T> own) {
        // The client changes threads for any subscriber but its own, and its stream is cancelled by closing it.
        if (own instanceof InputStream stream) {
            body = stream;
            if (!bodyCancelled) {
                return own;
            }
        }
        Body begun = new Body(own);
        body = begun;
        return begun;
    }

    private final class Body implements BodySubscriber<T>, Closeable {

        private final BodySubscriber<T> own;
        private final AtomicReference<Flow.@Nullable Subscription> open = new AtomicReference<>();

        Body(BodySubscriber<T> own) {
            this.own = own;
        }

        @Override
        public void close() {
            Flow.Subscription subscription = open.getAndSet(null);
            if (subscription != null) {
                subscription.cancel();
                // The client tells nobody of a cancel, and a thread may be blocked in a read.
                if (!isDone() || isCompletedExceptionally() || join().body() instanceof InputStream) {
                    own.onError(new IOException("The request was stopped"));
                }
            }
        }

        @Override
        public CompletionStage<T> getBody() {
            // A response with no body, such as a 204, ignores the subscription's cancel.
            return isCancelled() ? CompletableFuture.failedStage(new CancellationException()) : own.getBody();
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            open.set(subscription);
            own.onSubscribe(subscription);
            if (bodyCancelled) {
                close();
            }
        }

        @Override
        public void onNext(List<ByteBuffer> buffers) {
            own.onNext(buffers);
        }

        @Override
        public void onError(Throwable failure) {
            open.set(null);
            own.onError(failure);
        }

        @Override
        public void onComplete() {
            open.set(null);
            own.onComplete();
        }
    }
}
