package dev.timerwheel.internal.client.grpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.reactor.Origin;
import dev.timerwheel.internal.reactor.ReactiveWait;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Gives a gRPC call the earlier of its own deadline and the current one, and cancels it at the latter. */
public record DeadlineClientInterceptor(boolean sendsBudget) implements ClientInterceptor {

    /** More than this is left only in a stream that has no limit but an idle one. */
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private static final String LATE = "The timed call around it is out of time";

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        Origin origin = Origin.here();
        if (!origin.isTimed()) {
            return next.newCall(method, options);
        }
        // gRPC has no public getter for the kind of stub.
        boolean blocks = options.toString().contains("internal-stub-type, BLOCKING");
        ReactiveWait wait = (blocks ? Origin.blockedHere() : origin).waitFor("grpc");
        CallOptions limited = wait.budget()
                .filter(left -> sendsBudget && left.compareTo(NO_LIMIT) < 0)
                .map(left -> io.grpc.Deadline.after(left.toNanos(), NANOSECONDS))
                .filter(ours -> options.getDeadline() == null || ours.isBefore(options.getDeadline()))
                .map(options::withDeadline)
                .orElse(options);
        return new StoppableCall<>(wait, method, limited, next);
    }

    /** A call in a gRPC context of its own. A call is not thread-safe, but any thread may cancel its context. */
    private static final class StoppableCall<Q, A> extends ForwardingClientCall<Q, A> {

        private final Thread caller = Thread.currentThread();
        private final Context callers = Context.current();
        private final Context.CancellableContext own = callers.withCancellation();
        private final ReactiveWait wait;
        private final boolean safe;
        private final ClientCall<Q, A> call;

        StoppableCall(ReactiveWait wait, MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
            this.wait = wait;
            this.safe = method.isSafe();
            Context previous = own.attach();
            try {
                this.call = next.newCall(method, options);
            } finally {
                own.detach(previous);
            }
        }

        @Override
        protected ClientCall<Q, A> delegate() {
            return call;
        }

        @Override
        public void start(Listener<A> listener, Metadata headers) {
            try {
                wait.check();
                if (!safe) {
                    wait.mayTakeEffect();
                }
                wait.onExpiry(() -> stop(timeoutIfAwaited()));
            } catch (WheelTimeoutException refused) {
                stop(refused); // it then sends nothing
            }
            try {
                call.start(new InCallersContext(listener), headers);
            } catch (RuntimeException e) {
                end();
                throw e;
            }
        }

        /** Making the timeout begins the caller's clean-up, which is wrong for one that is busy between two messages. */
        private @Nullable WheelTimeoutException timeoutIfAwaited() {
            boolean awaited = Arrays.stream(caller.getStackTrace())
                    .anyMatch(frame -> frame.getClassName().matches("io.grpc.stub.(ClientCalls|BlockingClientCall).*"));
            return awaited ? wait.timeout(null) : null;
        }

        /** gRPC reports this kind of cause as DEADLINE_EXCEEDED. */
        private void stop(@Nullable WheelTimeoutException timeout) {
            own.cancel(new TimeoutException(LATE).initCause(timeout));
        }

        private void end() {
            wait.close();
            own.close();
        }

        /** A call that a listener starts would otherwise be cancelled when this one ends. */
        private final class InCallersContext extends Listener<A> {

            private final Listener<A> listener;

            InCallersContext(Listener<A> listener) {
                this.listener = listener;
            }

            @Override
            public void onHeaders(Metadata headers) {
                callers.run(() -> listener.onHeaders(headers));
            }

            @Override
            public void onMessage(A message) {
                callers.run(() -> listener.onMessage(message));
            }

            @Override
            public void onReady() {
                callers.run(listener::onReady);
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                // gRPC's own timer, or the interrupt, may be a moment ahead of our hook.
                Status told = status.isOk() || !wait.isLate()
                        ? status
                        : Status.DEADLINE_EXCEEDED.withDescription(LATE).withCause(timeoutIfAwaited());
                end();
                callers.run(() -> listener.onClose(told, trailers));
            }
        }
    }
}
