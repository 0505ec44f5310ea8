package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Outcome;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** The timed call of one servlet request. It ends when the response begins, or else with the request. */
final class RoutedRequest {

    private static final String ATTRIBUTE = RoutedRequest.class.getName();
    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", RoutedRequest.class.getClassLoader());

    private final BlockingCall running;
    private final Call call;
    private final Thread thread = Thread.currentThread();

    /** The last of the request's own limits on its thread: the route, or the header's inside it. */
    private BlockingCall innermost; // owned by that thread

    private volatile boolean admitted;
    private volatile boolean withheld;

    private RoutedRequest(BlockingCall running) {
        this.running = running;
        this.innermost = running;
        this.call = running.call();
    }

    static RoutedRequest enter(Routes.Limit limit, ServletRequest request) {
        RoutedRequest routed = new RoutedRequest(limit.site().enter(limit.policy(), 0));
        request.setAttribute(ATTRIBUTE, routed);
        return routed;
    }

    /** Notes that the request's header has set a deadline inside that of its route, if it has one. */
    static void narrowed(ServletRequest request, BlockingCall budget) {
        if (request.getAttribute(ATTRIBUTE) instanceof RoutedRequest routed) {
            routed.innermost = budget;
        }
    }

    /** Lets a request go on from the filters to its handler, or throws the timeout. */
    static void admit(ServletRequest request) {
        if (request.getAttribute(ATTRIBUTE) instanceof RoutedRequest routed && !routed.admitted) {
            routed.admitted = true;
            if (routed.isLate()) {
                throw routed.call.timeout(null);
            }
        }
    }

    /**
     * Returns the route's timeout if its limit has passed and the failure says nothing better, and else the failure.
     * What handles a late failure runs without the deadline.
     */
    static Exception asTimeoutIfLate(ServletRequest request, Exception failure) {
        if (!(request.getAttribute(ATTRIBUTE) instanceof RoutedRequest routed) || !routed.isLate()) {
            return failure;
        }
        routed.leaveInPeace();
        return Problem.hasOwnStatus(failure) || Problem.timeoutIn(failure).isPresent()
                ? failure
                : routed.call.timeout(failure);
    }

    static Outcome outcomeOf(int status) {
        return status < HttpServletResponse.SC_INTERNAL_SERVER_ERROR ? Outcome.SUCCESS : Outcome.ERROR;
    }

    Call call() {
        return call;
    }

    /**
     * Hears of the status that is being set. Spring Security takes any failure in authentication for bad credentials,
     * and answers 401 or sends the browser to the login page. After a timeout such an answer is withheld.
     */
    void statusSet(int status) {
        if (admitted || status < 300 || !call.isEnforced() || call.isFinished()) {
            return;
        }
        boolean late = isLate();
        if (late && status >= 400) {
            withheld = true;
        } else if (late || call.hadTimeoutInside()) {
            // The redirect after a login that succeeded tells the truth.
            withheld = SECURITY && !Deadline.detached(Security::knowsCaller);
        }
    }

    boolean isWithheld() {
        return withheld;
    }

    void responseBegins(int status) {
        if (!call.isFinished()) {
            call.lift(outcomeOf(status), null);
        }
        if (call.concedeIfExpired()) {
            leaveInPeace();
        }
    }

    /** The request goes on without its thread. */
    void leaveThread() {
        running.unbind();
    }

    /** Ends the call, on the request's thread. Returns the timeout if the limit has passed. */
    Optional<RuntimeException> end(Outcome outcome, @Nullable Throwable failure) {
        running.unbind();
        call.lift(outcome, failure);
        call.release(true);
        return call.concedeIfExpired() ? Optional.of(call.timeout(failure)) : Optional.empty();
    }

    private boolean isLate() {
        return call.isEnforced() && call.expireIfDue() && call.concedeIfExpired();
    }

    /** Takes the interrupt back for good. A timed method that is still running keeps its own. */
    private void leaveInPeace() {
        if (Thread.currentThread() == thread && CallStack.current() == innermost.call()) {
            innermost.hide();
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
