package dev.timerwheel.internal.context;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import java.util.concurrent.Executor;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * A servlet request's attributes for other threads, for as long as that request lasts. Spring's own attributes end
 * when the container's thread leaves. For a handler that returns a future, that is before its fallback runs.
 */
final class CallersRequest extends ServletRequestAttributes implements AsyncListener {

    private static final String KEY = CallersRequest.class.getName();

    private CallersRequest(ServletRequestAttributes original) {
        super(original.getRequest(), original.getResponse());
    }

    /** Returns an executor that runs a task at once, with this thread's request unless that is over by then. */
    static Executor capture() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
            return Runnable::run;
        }
        try {
            return of(current)::run;
        } catch (IllegalStateException requestIsOver) {
            return Runnable::run;
        }
    }

    @Override
    public void onComplete(AsyncEvent event) {
        requestCompleted();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {}

    private static CallersRequest of(ServletRequestAttributes current) {
        if (current.getAttribute(KEY, SCOPE_REQUEST) instanceof CallersRequest known && known.isRequestActive()) {
            return known;
        }
        CallersRequest shared = new CallersRequest(current);
        current.setAttribute(KEY, shared, SCOPE_REQUEST);
        current.registerDestructionCallback(KEY, shared::containerThreadLeaves, SCOPE_REQUEST);
        return shared;
    }

    private void containerThreadLeaves() {
        if (getRequest().isAsyncStarted()) {
            getRequest().getAsyncContext().addListener(this);
        } else {
            requestCompleted();
        }
    }

    private void run(Runnable task) {
        RequestAttributes before = RequestContextHolder.getRequestAttributes();
        // The container reuses the object of a request that is over, for somebody else's.
        RequestContextHolder.setRequestAttributes(isRequestActive() ? this : null);
        try {
            task.run();
        } finally {
            RequestContextHolder.setRequestAttributes(before);
        }
    }
}
