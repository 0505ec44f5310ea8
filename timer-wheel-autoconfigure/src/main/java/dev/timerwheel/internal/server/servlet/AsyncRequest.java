package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.server.RequestCall;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.DeferredResultProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.filter.ShallowEtagHeaderFilter;

/**
 * Keeps a request to its limits after the handler has returned a {@code Callable}, a future or the like.
 *
 * <p>A {@code Callable} that runs is stopped like a handler. For all else the route's deadline sets off Spring's own
 * handling of an async timeout, which cancels a {@code Mono} and runs the application's {@code onTimeout} callbacks.
 */
final class AsyncRequest
        implements CallableProcessingInterceptor, DeferredResultProcessingInterceptor, AsyncListener, Call.Caller {

    /** Spring MVC sets it for every kind of streamed answer, before it has a first byte to send. */
    private static final String STREAMING = ShallowEtagHeaderFilter.class.getName() + ".STREAMING";

    private final RequestCall call;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final WebAsyncManager spring;

    /** Set while Spring waits for a result that no thread of ours works on. */
    private volatile @Nullable AsyncListener waiting;

    private volatile @Nullable Throwable timeout;
    private volatile boolean streaming;

    /** Takes the call off the thread of a {@code Callable}. Owned by that thread. */
    private Runnable leaveWorker = () -> {};

    AsyncRequest(RequestCall call, HttpServletRequest request, HttpServletResponse response) {
        this.call = call;
        this.request = request;
        this.response = response;
        this.spring = WebAsyncUtils.getAsyncManager(request);
        spring.registerCallableInterceptor(AsyncRequest.class, this);
        spring.registerDeferredResultInterceptor(AsyncRequest.class, this);
    }

    /** Called once the request's thread has left the handler. */
    void takeOver() {
        if (!call.outermost().isFinished()) {
            request.getAsyncContext().addListener(this);
            call.outermost().answerTo(call.captureContext(), this);
        }
    }

    @Override
    public <T> void beforeConcurrentHandling(NativeWebRequest webRequest, Callable<T> task) {
        handlerReturned();
    }

    @Override
    public <T> void beforeConcurrentHandling(NativeWebRequest webRequest, DeferredResult<T> result) {
        handlerReturned();
    }

    @Override
    public <T> void preProcess(NativeWebRequest webRequest, Callable<T> task) {
        waiting = null;
        if (streaming) {
            return;
        }
        if (call.isLate()) {
            throw call.timeout(null);
        }
        Call limit = call.innermost().enforcing();
        if (limit != null) {
            leaveWorker = BlockingCall.join(limit)::leave;
        } else {
            // It has no deadline to bring, but must learn what takes effect there.
            CallStack.Shown before = CallStack.shown();
            CallStack.show(call.innermost());
            leaveWorker = () -> CallStack.restore(before);
        }
    }

    @Override
    public <T> void postProcess(NativeWebRequest webRequest, Callable<T> task, @Nullable Object result) {
        leaveWorker.run();
        leaveWorker = () -> {};
        end(result);
    }

    @Override
    public <T> void postProcess(NativeWebRequest webRequest, DeferredResult<T> deferred, @Nullable Object result) {
        end(result);
    }

    @Override
    public <T> Object handleTimeout(NativeWebRequest webRequest, Callable<T> task) {
        return Objects.requireNonNullElse(timeout, RESULT_NONE);
    }

    @Override
    public <T> boolean handleTimeout(NativeWebRequest webRequest, DeferredResult<T> result) {
        Throwable ours = timeout;
        if (ours != null) {
            // Whoever was to set the result knows nothing of the deadline, and may yet commit.
            call.workGoesOn();
            result.setErrorResult(ours);
        }
        return ours == null;
    }

    /** If the application is closing instead, the server decides how long its requests may go on. */
    @Override
    public void fail(Throwable failure) {
        AsyncListener springsRequest = waiting;
        if (springsRequest != null && failure instanceof WheelTimeoutException) {
            timeout = failure;
            try {
                springsRequest.onTimeout(new AsyncEvent(null, request, response));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void onComplete(AsyncEvent event) {
        end(RequestCall.outcomeOf(response.getStatus()), null);
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        end(Outcome.ERROR, null);
    }

    @Override
    public void onError(AsyncEvent event) {
        end(Outcome.CANCELLED, null);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    private void handlerReturned() {
        streaming = request.getAttribute(STREAMING) != null;
        if (streaming) {
            end(Outcome.SUCCESS, null);
        } else if (spring.getAsyncWebRequest() instanceof AsyncListener springsRequest) {
            waiting = springsRequest;
        }
    }

    private void end(@Nullable Object result) {
        Throwable failure = result instanceof Throwable thrown ? thrown : null;
        end(failure == null ? Outcome.SUCCESS : Outcome.ERROR, failure);
    }

    private void end(Outcome outcome, @Nullable Throwable failure) {
        // First, so that a result which has come stands even if the deadline has won.
        waiting = null;
        call.complete(outcome, failure);
    }
}
