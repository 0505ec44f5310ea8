package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.internal.call.Binding;
import jakarta.servlet.ReadListener;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.Part;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Collection;
import java.util.Enumeration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.web.util.WebUtils;

/**
 * A request whose body is read with interrupts held back, since one would close the client's connection. What Spring
 * Session writes through it sees no deadline at all.
 */
final class ShieldedRequest extends HttpServletRequestWrapper {

    private static final String SPRING_SESSION = "org.springframework.session.SessionRepository";

    /** Each of these may be written to the store at once. */
    private static final Set<String> SESSION_CHANGES =
            Set.of("setAttribute", "removeAttribute", "setMaxInactiveInterval", "invalidate");

    private static final MethodInterceptor DETACH_CHANGES = invocation -> {
        if (!SESSION_CHANGES.contains(invocation.getMethod().getName())) {
            return invocation.proceed();
        }
        Binding detached = Binding.detach();
        try {
            return invocation.proceed();
        } finally {
            detached.unbind();
        }
    };

    private @Nullable BufferedReader reader;

    ShieldedRequest(HttpServletRequest request) {
        super(request);
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        return new ShieldedInput(held(super::getInputStream));
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (reader == null) {
            String encoding = Objects.requireNonNullElse(getCharacterEncoding(), WebUtils.DEFAULT_CHARACTER_ENCODING);
            reader = new BufferedReader(new InputStreamReader(getInputStream(), encoding));
        }
        return reader;
    }

    // The first of these to be called reads a form from the body.

    @Override
    public @Nullable String getParameter(String name) {
        return ShieldedRequest.<@Nullable String, RuntimeException>held(() -> super.getParameter(name));
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        return ShieldedRequest.<String @Nullable [], RuntimeException>held(() -> super.getParameterValues(name));
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return held(super::getParameterNames);
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        return held(super::getParameterMap);
    }

    @Override
    public Collection<Part> getParts() throws IOException, ServletException {
        Deadline.Registration hold = Deadline.holdInterrupt();
        try (hold) {
            return super.getParts();
        }
    }

    @Override
    public @Nullable Part getPart(String name) throws IOException, ServletException {
        Deadline.Registration hold = Deadline.holdInterrupt();
        try (hold) {
            return super.getPart(name);
        }
    }

    @Override
    public HttpSession getSession() {
        return Objects.requireNonNull(getSession(true));
    }

    @Override
    public @Nullable HttpSession getSession(boolean create) {
        if (!hasSpringSession()) {
            return super.getSession(create);
        }
        // Loading one is limited like any other read.
        HttpSession session = super.getSession(false);
        if (session == null && create) {
            session = Deadline.detached(() -> super.getSession(true));
        }
        if (session == null) {
            return null;
        }
        ProxyFactory shielded = new ProxyFactory(HttpSession.class, DETACH_CHANGES);
        shielded.setTarget(session);
        return (HttpSession) shielded.getProxy();
    }

    @Override
    public String changeSessionId() {
        return Deadline.detached(super::changeSessionId);
    }

    @Override
    public @Nullable RequestDispatcher getRequestDispatcher(String path) {
        RequestDispatcher dispatcher = super.getRequestDispatcher(path);
        return dispatcher == null || !hasSpringSession() ? dispatcher : new ShieldedDispatcher(dispatcher);
    }

    private boolean hasSpringSession() {
        return getAttribute(SPRING_SESSION) != null;
    }

    private static <T extends @Nullable Object, E extends Exception> T held(TimedCall<T, E> read) throws E {
        Deadline.Registration hold = Deadline.holdInterrupt();
        try (hold) {
            return read.call();
        }
    }

    /** Spring Session saves as part of an include. */
    private record ShieldedDispatcher(RequestDispatcher target) implements RequestDispatcher {

        @Override
        public void forward(ServletRequest request, ServletResponse response) throws ServletException, IOException {
            target.forward(request, response);
        }

        @Override
        public void include(ServletRequest request, ServletResponse response) throws ServletException, IOException {
            Binding detached = Binding.detach();
            try {
                target.include(request, response);
            } finally {
                detached.unbind();
            }
        }
    }

    private static final class ShieldedInput extends ServletInputStream {

        private final ServletInputStream in;

        ShieldedInput(ServletInputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            return held(in::read);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return held(() -> in.read(bytes, offset, length));
        }

        @Override
        public int available() throws IOException {
            return held(in::available);
        }

        @Override
        public void close() throws IOException {
            Deadline.Registration hold = Deadline.holdInterrupt();
            try (hold) {
                in.close();
            }
        }

        @Override
        public boolean isFinished() {
            return in.isFinished();
        }

        @Override
        public boolean isReady() {
            return held(in::isReady);
        }

        @Override
        public void setReadListener(ReadListener listener) {
            in.setReadListener(listener);
        }
    }
}
