package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.internal.server.Failures;
import dev.timerwheel.internal.server.Problem;
import dev.timerwheel.internal.server.RequestLimits;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.catalina.connector.ClientAbortException;
import org.eclipse.jetty.io.EofException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

/** Answers a timeout on a servlet response: with a problem, with the error page, or by cutting the response short. */
record ServletAnswers(RequestLimits limits) {

    /** Holds the problem for which the error page is to be shown. */
    private static final String PAGE = ServletAnswers.class.getName() + ".PAGE";

    /** Holds the timeout that came after the response had begun. */
    private static final String BROKEN = ServletAnswers.class.getName() + ".BROKEN";

    private static final Pattern HEADERS_TO_DROP = Pattern.compile(
            "content-(type|length|encoding|disposition|range)|etag|last-modified|location|www-authenticate",
            Pattern.CASE_INSENSITIVE);

    /** Returns false if the failure is no timeout. */
    boolean answerIfTimeout(Exception failure, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        boolean timedOut = Failures.isTimeout(failure);
        if (timedOut && !noteIfBroken(failure, request, response)) {
            TimedRequest timed = TimedRequest.of(request);
            send(limits.answer(timed == null ? null : timed.call, failure), request, response);
        }
        return timedOut;
    }

    /** Returns whether the response has begun. After a timeout it is then cut short, whoever handles the exception. */
    static boolean noteIfBroken(Exception failure, HttpServletRequest request, HttpServletResponse response) {
        if (response.isCommitted() && Failures.isTimeout(failure)) {
            request.setAttribute(BROKEN, failure);
        }
        return response.isCommitted();
    }

    /**
     * Ends a broken response without its last chunk, so that the client can tell it from a whole one. The Servlet API's
     * only way is to throw, and a container logs all as an error but its own exception for a lost connection.
     */
    void cutShortIfBroken(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        if (!(request.getAttribute(BROKEN) instanceof Exception timeout)) {
            return;
        }
        limits.reportCutShort(timeout);
        ServletResponse own = response;
        while (own instanceof ServletResponseWrapper wrapper) {
            own = wrapper.getResponse();
        }
        String container = own.getClass().getName();
        if (container.startsWith("org.apache.catalina.")) {
            throw TomcatAbort.of(timeout);
        } else if (container.startsWith("org.eclipse.jetty.")) {
            throw JettyAbort.of(timeout);
        }
        throw new ServletException(timeout);
    }

    /** Sends the problem in place of whatever an uncommitted response holds. */
    static void send(Problem problem, HttpServletRequest request, HttpServletResponse response) throws IOException {
        reset(problem, response);
        if (Problem.isForBrowser(request.getHeader(HttpHeaders.ACCEPT))) {
            request.setAttribute(PAGE, problem);
            response.sendError(problem.status().value(), problem.detail());
        } else {
            write(problem, response);
        }
    }

    /** Runs the container's dispatch to the error page. */
    static void showErrorPage(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getAttribute(PAGE) instanceof Problem problem) {
            // Spring Security may guard that page, and would turn the timeout into a 401 or a login form.
            chain.doFilter(request, new StatusOnly(response));
            if (!response.isCommitted()
                    && response.getStatus() != problem.status().value()) {
                reset(problem, response);
                write(problem, response);
            }
        } else if (request.getAttribute(BROKEN) == null) {
            // Otherwise Tomcat would append the page to what has been sent.
            chain.doFilter(request, response);
        }
    }

    /** Only a reset frees a writer that is in use, but it also drops the headers of CORS and security filters. */
    private static void reset(Problem problem, HttpServletResponse response) {
        Map<String, List<String>> kept = new LinkedHashMap<>();
        for (String name : response.getHeaderNames()) {
            if (!HEADERS_TO_DROP.matcher(name).matches()) {
                kept.put(name, List.copyOf(response.getHeaders(name)));
            }
        }
        response.reset();
        kept.forEach((name, values) -> {
            if (!response.containsHeader(name)) {
                values.forEach(value -> response.addHeader(name, value));
            }
        });
        if (problem.retryAfter() != null) {
            response.setHeader(HttpHeaders.RETRY_AFTER, problem.retryAfter());
        }
    }

    private static void write(Problem problem, HttpServletResponse response) throws IOException {
        byte[] body = problem.json();
        response.setStatus(problem.status().value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    /** Takes the status of an error or a redirect, and does not commit. */
    private static final class StatusOnly extends HttpServletResponseWrapper {

        StatusOnly(HttpServletResponse response) {
            super(response);
        }

        @Override
        public void sendError(int status) {
            setStatus(status);
        }

        @Override
        public void sendError(int status, @Nullable String message) {
            setStatus(status);
        }

        @Override
        public void sendRedirect(String location) {
            setStatus(SC_FOUND);
        }
    }

    /** Loaded only on Tomcat. */
    private static final class TomcatAbort {

        static IOException of(Exception timeout) {
            return new ClientAbortException(timeout);
        }
    }

    /** Loaded only on Jetty. */
    private static final class JettyAbort {

        static IOException of(Exception timeout) {
            return new EofException(timeout);
        }
    }
}
