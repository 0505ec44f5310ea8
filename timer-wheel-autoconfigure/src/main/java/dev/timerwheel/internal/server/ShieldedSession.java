package dev.timerwheel.internal.server;

import dev.timerwheel.internal.call.Binding;
import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpSession;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/** A session of Spring Session whose changes see no deadline, since each may be written to the store at once. */
record ShieldedSession(HttpSession session) implements HttpSession {

    @Override
    public void setAttribute(String name, @Nullable Object value) {
        detached(() -> session.setAttribute(name, value));
    }

    @Override
    public void removeAttribute(String name) {
        detached(() -> session.removeAttribute(name));
    }

    @Override
    public void setMaxInactiveInterval(int seconds) {
        detached(() -> session.setMaxInactiveInterval(seconds));
    }

    @Override
    public void invalidate() {
        detached(session::invalidate);
    }

    @Override
    public @Nullable Object getAttribute(String name) {
        return session.getAttribute(name);
    }

    @Override
    public Enumeration<String> getAttributeNames() {
        return session.getAttributeNames();
    }

    @Override
    public String getId() {
        return session.getId();
    }

    @Override
    public long getCreationTime() {
        return session.getCreationTime();
    }

    @Override
    public long getLastAccessedTime() {
        return session.getLastAccessedTime();
    }

    @Override
    public int getMaxInactiveInterval() {
        return session.getMaxInactiveInterval();
    }

    @Override
    public ServletContext getServletContext() {
        return session.getServletContext();
    }

    @Override
    public boolean isNew() {
        return session.isNew();
    }

    private static void detached(Runnable change) {
        Binding detached = Binding.detach();
        try {
            change.run();
        } finally {
            detached.unbind();
        }
    }
}
