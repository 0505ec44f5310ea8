package dev.timerwheel.internal.server;

import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Verdict;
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
 * Keeps a request to its route's limit after the handler has returned a {@code Callable}, a future or the like.
 *
 * <p>A {@code Callable} that runs is stopped like a handler. For all else the deadline sets off Spring's own handling of
 * an async timeout, which cancels a {@code Mono} and runs the application's {@code onTimeout} callbacks.
 */
final class AsyncRoute
        implements CallableProcessingInterceptor, DeferredResultProcessingInterceptor, AsyncListener, Call.Listener {

    /** Spring MVC sets it for every kind of streamed answer, before it has a first byte to send. */
    private static final String STREAMING = ShallowEtagHeaderFilter.class.getName() + ".STREAMING";

    private final Call call;
    private final CallSite site;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final WebAsyncManager spring;
    private final CallableDeadline worker;

    /** Set while Spring waits for a result that no thread of ours works on. */
    private volatile @Nullable AsyncListener waiting;

    private volatile @Nullable RuntimeException timeout;
    private volatile boolean streaming;

    private AsyncRoute(Call call, CallSite site, HttpServletRequest request, HttpServletResponse response) {
        this.call = call;
        this.site = site;
        this.request = request;
        this.response = response;
        this.spring = WebAsyncUtils.getAsyncManager(request);
        this.worker = new CallableDeadline(call);
    }

    static AsyncRoute register(Call call, CallSite site, HttpServletRequest request, HttpServletResponse response) {
        AsyncRoute route = new AsyncRoute(call, site, request, response);
        route.spring.registerCallableInterceptor(AsyncRoute.class, route);
        route.spring.registerDeferredResultInterceptor(AsyncRoute.class, route);
        return route;
    }

    /** Called once the request's thread has left the handler. */
    void takeOver() {
        if (!call.isFinished()) {
            request.getAsyncContext().addListener(this);
            call.listen(site.guard().callerContext().capture(), this);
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
        if (call.isEnforced() && !streaming) {
            worker.preProcess(webRequest, task);
        }
    }

    @Override
    public <T> void postProcess(NativeWebRequest webRequest, Callable<T> task, @Nullable Object result) {
        try {
            worker.postProcess(webRequest, task, result);
        } finally {
            end(result);
        }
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
        RuntimeException ours = timeout;
        if (ours != null) {
            result.setErrorResult(ours);
        }
        return ours == null;
    }

    @Override
    public void expired() {
        AsyncListener springsRequest = waiting;
        Verdict verdict = springsRequest == null ? null : call.lift(Outcome.TIMEOUT, null);
        RuntimeException ours = verdict == null ? null : verdict.timeout();
        if (springsRequest != null && ours != null) {
            timeout = ours;
            site.answer(ours, () -> {
                try {
                    springsRequest.onTimeout(new AsyncEvent(null, request, response));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }
    }

    @Override
    public void dropped(Throwable cause) {
        // The application is closing, and the server decides how long its requests may go on.
    }

    @Override
    public void onComplete(AsyncEvent event) {
        call.lift(RoutedRequest.outcomeOf(response.getStatus()), null);
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        call.lift(Outcome.ERROR, null);
    }

    @Override
    public void onError(AsyncEvent event) {
        call.lift(Outcome.CANCELLED, null);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    private void handlerReturned() {
        streaming = request.getAttribute(STREAMING) != null;
        if (streaming) {
            call.lift(Outcome.SUCCESS, null);
        } else if (spring.getAsyncWebRequest() instanceof AsyncListener springsRequest) {
            waiting = springsRequest;
        }
    }

    private void end(@Nullable Object result) {
        Throwable failure = result instanceof Throwable thrown ? thrown : null;
        call.lift(failure == null ? Outcome.SUCCESS : Outcome.ERROR, failure);
    }
}
