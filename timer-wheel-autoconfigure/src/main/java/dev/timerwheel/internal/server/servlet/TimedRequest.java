package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.server.Problem;
import dev.timerwheel.internal.server.RequestCall;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

/** Takes a {@link RequestCall} through the servlet filters to its handler, on the request's thread. */
final class TimedRequest {

    private static final String ATTRIBUTE = TimedRequest.class.getName();
    private static final boolean SECURITY =
            Classes.isPresent("org.springframework.security.core.context.SecurityContextHolder");

    final RequestCall call;

    private final Thread thread = Thread.currentThread();
    private final List<BlockingCall> bindings =
            new ArrayList<>(2); // the route's, then the budget's; owned by that thread

    private volatile boolean passedFilters;
    private volatile boolean withheld;

    TimedRequest(RequestCall call) {
        this.call = call;
    }

    static @Nullable TimedRequest of(ServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof TimedRequest timed ? timed : null;
    }

    /** Like {@link RequestCall#asTimeoutIfLate}. What handles a late failure runs without the deadline. */
    static Exception asTimeoutIfLate(ServletRequest request, Exception failure) {
        TimedRequest timed = of(request);
        if (timed == null) {
            return failure;
        }
        timed.stopInterruptingIfLate();
        return timed.call.asTimeoutIfLate(failure);
    }

    /** The request has passed Spring Security, and its caller's budget applies from here. */
    static void enterBudget(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        TimedRequest timed = of(request);
        if (timed == null || !timed.call.hasBudget()) {
            chain.doFilter(request, response);
            return;
        }
        Problem refusal =
                timed.call.startBudget((site, policy, waited) -> timed.keep(site.startBudgetHere(policy, waited)));
        if (refusal != null) {
            timed.passedFilters = true;
            ServletAnswers.send(refusal, (HttpServletRequest) request, (HttpServletResponse) response);
            return;
        }
        try {
            chain.doFilter(request, response);
        } finally {
            timed.bindings.get(1).unbind();
        }
    }

    /** The request has passed every filter, and goes on to its handler unless it is out of time. */
    static void enterHandler(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        TimedRequest timed = of(request);
        if (timed != null) {
            timed.passedFilters = true;
            if (timed.call.isLate()) {
                throw timed.call.timeout(null);
            }
        }
        chain.doFilter(request, response);
    }

    /** An answer stands even if it is late, since it tells what was done. One that is withheld becomes the timeout. */
    void run(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        Problem refusal = call.start((site, policy, waited) -> keep(site.startHere(policy, waited)));
        if (refusal != null) {
            ServletAnswers.send(refusal, request, response);
            return;
        }
        try {
            request.setAttribute(ATTRIBUTE, this);
            AsyncRequest async = new AsyncRequest(call, request, response);
            if (call.isTimed()) {
                chain.doFilter(new ShieldedRequest(request), new ShieldedResponse(response, this));
            } else {
                chain.doFilter(request, response);
            }
            if (request.isAsyncStarted()) {
                bindings.get(0).unbind();
                async.takeOver();
                return;
            }
            if (withheld) {
                throw call.timeout(null);
            }
        } catch (Throwable failure) {
            end(Outcome.ERROR, failure);
            throw failure;
        }
        end(RequestCall.outcomeOf(response.getStatus()), null);
    }

    /**
     * Hears of the status that is being set. Spring Security takes any failure in authentication for bad credentials,
     * and answers 401 or sends the browser to the login page. After a timeout such an answer is withheld.
     */
    void statusSet(int status) {
        Call route = call.outermost();
        if (passedFilters || status < 300 || !route.isEnforced() || route.isFinished()) {
            return;
        }
        boolean late = call.isLate();
        if (late && status >= 400) {
            withheld = true;
        } else if (late || route.hadTimeoutInside()) {
            // The redirect after a login that succeeded tells the truth.
            withheld = SECURITY && !Deadline.detached(Security::knowsCaller);
        }
    }

    boolean isWithheld() {
        return withheld;
    }

    void responseBegins(int status) {
        if (withheld) {
            return;
        }
        if (!call.outermost().isFinished()) {
            call.complete(RequestCall.outcomeOf(status), null);
        }
        stopInterruptingIfLate();
    }

    private Call keep(BlockingCall binding) {
        bindings.add(binding);
        return binding.call();
    }

    private void end(Outcome outcome, @Nullable Throwable failure) {
        bindings.get(0).unbind();
        call.complete(outcome, failure);
        bindings.forEach(BlockingCall::leave);
    }

    /** Takes the interrupt back for good. A timed method that is still running keeps its own. */
    private void stopInterruptingIfLate() {
        if (Thread.currentThread() == thread && call.isLate()) {
            Call current = CallStack.current();
            bindings.stream().filter(binding -> binding.call() == current).forEach(BlockingCall::hide);
        }
    }

    /** Loaded only if Spring Security is there. */
    private static final class Security {

        static boolean knowsCaller() {
            Authentication caller = SecurityContextHolder.getContext().getAuthentication();
            return caller != null && caller.isAuthenticated() && !(caller instanceof AnonymousAuthenticationToken);
        }
    }
}
