package dev.timerwheel.internal.client.grpc;

import dev.timerwheel.Deadline;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.ForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** A call in a gRPC context of its own. A call is not thread-safe, but any thread may cancel its context. */
final class CancelledAtDeadline<Q, A> extends ForwardingClientCall<Q, A> {

    private final Deadline deadline;
    private final Context callers = Context.current();
    private final Context.CancellableContext own = callers.withCancellation();
    private final ClientCall<Q, A> call;

    CancelledAtDeadline(Deadline deadline, Supplier<ClientCall<Q, A>> newCall) {
        this.deadline = deadline;
        Context previous = own.attach();
        try {
            this.call = newCall.get();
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
        // gRPC reports this cause as DEADLINE_EXCEEDED. If the hook runs at once, the call sends nothing.
        Deadline.Registration hook =
                deadline.onExpiry(() -> own.cancel(new TimeoutException("The timed call around it is out of time")));
        Deadline.Registration wait = deadline.waitingOn("grpc");
        Runnable end = () -> {
            // gRPC's own timer may be a moment ahead of ours. Asking makes the timed call fail as a timeout.
            deadline.isExpired();
            wait.close();
            hook.close();
            own.close();
        };
        try {
            call.start(new InCallersContext<>(listener, callers, end), headers);
        } catch (RuntimeException e) {
            end.run();
            throw e;
        }
    }

    /** A call that a listener starts would otherwise be cancelled when this one ends. */
    private static final class InCallersContext<A> extends Listener<A> {

        private final Listener<A> listener;
        private final Context context;
        private final Runnable end;

        InCallersContext(Listener<A> listener, Context context, Runnable end) {
            this.listener = listener;
            this.context = context;
            this.end = end;
        }

        @Override
        public void onHeaders(Metadata headers) {
            context.run(() -> listener.onHeaders(headers));
        }

        @Override
        public void onMessage(A message) {
            context.run(() -> listener.onMessage(message));
        }

        @Override
        public void onReady() {
            context.run(listener::onReady);
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            end.run();
            context.run(() -> listener.onClose(status, trailers));
        }
    }
}
