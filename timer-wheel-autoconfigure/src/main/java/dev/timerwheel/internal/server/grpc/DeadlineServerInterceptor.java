package dev.timerwheel.internal.server.grpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import io.grpc.Context;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Makes the caller's deadline the current one while a handler runs. It is cooperative, so no caller can have
 * a thread interrupted.
 */
public final class DeadlineServerInterceptor implements ServerInterceptor {

    private final TimerTemplate timers;

    public DeadlineServerInterceptor(TimerTemplate timers) {
        this.timers = timers.withMode(TimeoutMode.COOPERATIVE);
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        io.grpc.Deadline deadline = Context.current().getDeadline();
        if (deadline == null) {
            return next.startCall(call, headers);
        }
        TimedHandler<Q, A> listener = new TimedHandler<>(deadline, new ClosedOnce<>(call));
        listener.timed(() -> listener.handler = next.startCall(listener.call, headers));
        return listener;
    }

    /** Each callback is a timed call of its own, since gRPC may run each on another thread, though never two at once. */
    private final class TimedHandler<Q, A> extends ForwardingServerCallListener<Q> {

        private final io.grpc.Deadline deadline;
        private final ClosedOnce<Q, A> call;

        // Owned by the running callback.
        private ServerCall.Listener<Q> handler = new ServerCall.Listener<>() {};
        private boolean cutShort;

        TimedHandler(io.grpc.Deadline deadline, ClosedOnce<Q, A> call) {
            this.deadline = deadline;
            this.call = call;
        }

        /** Its {@code onCancel} and {@code onComplete} are clean-up, and never refused. */
        @Override
        protected ServerCall.Listener<Q> delegate() {
            return handler;
        }

        @Override
        public void onMessage(Q message) {
            timed(() -> handler.onMessage(message));
        }

        @Override
        public void onHalfClose() {
            timed(handler::onHalfClose);
        }

        @Override
        public void onReady() {
            timed(handler::onReady);
        }

        /** A handler whose call we have closed releases what it holds as it would if gRPC had been first. */
        @Override
        public void onComplete() {
            if (cutShort) {
                handler.onCancel();
            } else {
                handler.onComplete();
            }
        }

        private void timed(Runnable callback) {
            try {
                timers.run(Duration.ofNanos(Math.max(0, deadline.timeRemaining(NANOSECONDS))), callback::run);
            } catch (WheelTimeoutException timeout) {
                if (!deadline.isExpired()) {
                    throw timeout; // a limit of the handler's own, for the application's exception handlers
                }
                cutShort |= call.tryClose(Status.DEADLINE_EXCEEDED.withCause(timeout), new Metadata());
            }
        }
    }

    /** A late handler may answer before or after the timeout is reported, and gRPC throws at the second of the two. */
    private static final class ClosedOnce<Q, A> extends SimpleForwardingServerCall<Q, A> {

        private final AtomicBoolean closed = new AtomicBoolean();

        ClosedOnce(ServerCall<Q, A> call) {
            super(call);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            tryClose(status, trailers);
        }

        boolean tryClose(Status status, Metadata trailers) {
            boolean first = closed.compareAndSet(false, true);
            if (first) {
                super.close(status, trailers);
            }
            return first;
        }
    }
}
