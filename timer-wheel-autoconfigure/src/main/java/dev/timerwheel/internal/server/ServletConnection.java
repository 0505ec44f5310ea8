package dev.timerwheel.internal.server;

import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/**
 * Internal: ends a response that has begun without its last chunk, so that the client can tell it from a whole one. The
 * Servlet API's only way is to throw, which the container logs as an error.
 */
public final class ServletConnection {

    private static final Log LOG = LogFactory.getLog(ServletConnection.class);

    private static final String TOMCAT_FACADE = "org.apache.catalina.connector.ResponseFacade";
    private static final String TOMCAT_ACTION = "org.apache.coyote.ActionCode";
    private static final int JETTY_ABORT = -1;

    private ServletConnection() {}

    /** Returns false if the failure is no timeout, or if it has to be thrown at the container after all. */
    static boolean cutShortFor(Throwable failure, HttpServletResponse response) {
        if (Problem.timeoutIn(failure).isEmpty()) {
            return false;
        }
        ServletResponse own = response;
        while (own instanceof ServletResponseWrapper wrapper) {
            own = wrapper.getResponse();
        }
        String type = own.getClass().getName();
        try {
            if (type.equals(TOMCAT_FACADE)) {
                closeOnTomcat(own);
            } else if (type.startsWith("org.eclipse.jetty.")) {
                ((HttpServletResponse) own).sendError(JETTY_ABORT);
            } else {
                return false;
            }
        } catch (IOException | ReflectiveOperationException | RuntimeException e) {
            LOG.debug("Could not close the connection", e);
            return false;
        }
        Problem.reportCutShort(failure);
        return true;
    }

    private static void closeOnTomcat(Object facade) throws ReflectiveOperationException {
        Field field = facade.getClass().getDeclaredField("response");
        field.setAccessible(true);
        Object response = field.get(facade);
        Object coyote = response.getClass().getMethod("getCoyoteResponse").invoke(response);
        Class<?> action = Class.forName(TOMCAT_ACTION, true, facade.getClass().getClassLoader());
        coyote.getClass()
                .getMethod("action", action, Object.class)
                .invoke(coyote, action.getField("CLOSE_NOW").get(null), null);
    }

    /** Internal: what that reflection needs in a native image. */
    public static final class Hints implements RuntimeHintsRegistrar {

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection()
                    .registerTypeIfPresent(loader, TOMCAT_FACADE, type -> type.withField("response"))
                    .registerTypeIfPresent(loader, TOMCAT_ACTION, type -> type.withField("CLOSE_NOW"))
                    .registerTypeIfPresent(
                            loader, "org.apache.catalina.connector.Response", MemberCategory.INVOKE_PUBLIC_METHODS)
                    .registerTypeIfPresent(loader, "org.apache.coyote.Response", MemberCategory.INVOKE_PUBLIC_METHODS);
        }
    }
}
