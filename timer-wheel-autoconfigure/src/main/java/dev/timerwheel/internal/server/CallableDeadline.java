package dev.timerwheel.internal.server;

import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;

/** Takes a request's deadline to the thread that runs the {@code Callable} which its handler returned. */
final class CallableDeadline implements CallableProcessingInterceptor {

    private final Call request;
    private @Nullable BlockingCall running; // owned by that thread

    CallableDeadline(Call request) {
        this.request = request;
    }

    @Override
    public <T> void preProcess(NativeWebRequest webRequest, Callable<T> task) {
        if (request.expireIfDue()) {
            throw request.timeout(null);
        }
        running = BlockingCall.join(request);
    }

    @Override
    public <T> void postProcess(NativeWebRequest webRequest, Callable<T> task, @Nullable Object result) {
        BlockingCall joined = running;
        running = null;
        Throwable failure = result instanceof Throwable thrown ? thrown : null;
        RuntimeException timeout = joined == null ? null : joined.endQuietly(failure);
        if (timeout != null && failure != null) {
            throw timeout;
        }
    }
}
