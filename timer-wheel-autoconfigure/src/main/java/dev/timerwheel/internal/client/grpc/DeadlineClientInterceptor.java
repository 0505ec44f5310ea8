package dev.timerwheel.internal.client.grpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.Deadline;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import java.time.Duration;

/** Internal. Gives a gRPC call the earlier of its own deadline and the current one, and cancels it at the latter. */
public final class DeadlineClientInterceptor implements ClientInterceptor {

    /** More than this is left only in a stream that has no limit but an idle one. */
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private final boolean sendsBudget;

    public DeadlineClientInterceptor(boolean sendsBudget) {
        this.sendsBudget = sendsBudget;
    }

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return next.newCall(method, options);
        }
        CallOptions limited = limit(options, deadline.remaining());
        return new CancelledAtDeadline<>(deadline, () -> next.newCall(method, limited));
    }

    private CallOptions limit(CallOptions options, Duration remaining) {
        if (!sendsBudget || remaining.compareTo(NO_LIMIT) > 0) {
            return options;
        }
        io.grpc.Deadline ours = io.grpc.Deadline.after(remaining.toNanos(), NANOSECONDS);
        io.grpc.Deadline own = options.getDeadline();
        return options.withDeadline(own == null ? ours : own.minimum(ours));
    }
}
