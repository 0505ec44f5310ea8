package dev.timerwheel.internal.endpoint;

import dev.timerwheel.internal.endpoint.ConsolePage.CsrfHeader;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** The endpoint {@code timerwheelui} in a servlet application. */
@WebEndpoint(id = ConsolePage.ID, defaultAccess = Access.READ_ONLY)
public final class ServletConsoleEndpoint {

    // Spelled out, so that an application without Spring Security never loads the class.
    private static final String CSRF_TOKEN = "org.springframework.security.web.csrf.CsrfToken";

    private final ConsolePage page;

    ServletConsoleEndpoint(ConsolePage page) {
        this.page = page;
    }

    @ReadOperation(produces = ConsolePage.HTML)
    public String console() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        Object attribute = request == null ? null : request.getAttribute(CSRF_TOKEN, RequestAttributes.SCOPE_REQUEST);
        if (attribute == null) {
            return page.render(CsrfHeader.NONE);
        }
        CsrfToken token = (CsrfToken) attribute;
        return page.render(new CsrfHeader(token.getHeaderName(), token.getToken()));
    }
}
