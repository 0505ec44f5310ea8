package dev.timerwheel.internal.server;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.CallSite;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.core.Ordered;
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
        this.malformed = Problem.malformed(this.header);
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
            running = site.narrow(budget);
        } catch (WheelTimeoutException | RejectedExecutionException spentOrFull) {
            logger.debug("Refused a request with a deadline", spentOrFull);
            ServletProblems.send(Problem.TIMEOUT, response);
            return;
        }
        RoutedRequest.narrowed(request, running);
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
}
