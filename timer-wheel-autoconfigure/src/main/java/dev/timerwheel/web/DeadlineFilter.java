package dev.timerwheel.web;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.guard.BlockingCall;
import dev.timerwheel.internal.guard.Call;
import dev.timerwheel.internal.guard.CallSite;
import dev.timerwheel.internal.guard.Policy;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Internal: makes the budget in a request's header its deadline. That is cooperative, so no client can have a thread
 * interrupted. Async and error dispatches, which only write an answer that is already there, run without it.
 */
public final class DeadlineFilter extends OncePerRequestFilter implements Ordered {

    private final CallSite site;
    private final String header;
    private final Problem malformed;

    public DeadlineFilter(TimerWheel wheel, String header) {
        this.header = DeadlineHeader.checkName(header);
        this.site = WheelInternals.of(wheel).guard().unmetered(this.header);
        this.malformed = new Problem(
                HttpStatus.BAD_REQUEST, "The header " + this.header + " must be a whole number of milliseconds.");
    }

    /** Inside Spring Security and Spring Session, so that no client can cut short what those write. */
    @Override
    public int getOrder() {
        return 0;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getHeader(header) == null) {
            chain.doFilter(request, response);
            return;
        }
        Duration budget = DeadlineHeader.parse(String.join(",", Collections.list(request.getHeaders(header))));
        if (budget == null) {
            ServletProblems.send(malformed, response);
            return;
        }
        BlockingCall running;
        try {
            running = site.enter(Policy.of(budget, Policy.Mode.COOPERATIVE), 0);
        } catch (WheelTimeoutException | RejectedExecutionException spentOrFull) {
            logger.debug("Refused a request with a deadline", spentOrFull);
            ServletProblems.send(Problem.TIMEOUT, response);
            return;
        }
        try {
            WebAsyncUtils.getAsyncManager(request)
                    .registerCallableInterceptor(this, new CallableDeadline(running.call()));
            chain.doFilter(request, response);
        } catch (Throwable failure) {
            RuntimeException timeout = running.endQuietly(failure);
            if (timeout == null || failure instanceof Error || response.isCommitted()) {
                throw failure;
            }
            // Such as the driver's exception for a statement that the deadline cancelled.
            Problem.reportTimeout(timeout);
            ServletProblems.send(Problem.TIMEOUT, response);
            return;
        }
        // An answer stands even if it is late: it may be on the wire, and it tells the truth about what was done.
        running.endQuietly(null);
    }

    /** Takes a request's deadline to the thread that runs the {@code Callable} which its handler returned. */
    private static final class CallableDeadline implements CallableProcessingInterceptor {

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
}
