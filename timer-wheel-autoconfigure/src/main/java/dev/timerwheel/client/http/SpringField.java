package dev.timerwheel.client.http;

import java.lang.reflect.Field;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The private fields that lead from one of Spring's clients to its connection. Spring has no getters for them. */
enum SpringField {
    CLIENT_FACTORY("web.client.DefaultRestClient", "clientRequestFactory"),
    TEMPLATE_FACTORY("http.client.support.HttpAccessor", "requestFactory"),
    BUFFERED_REQUEST("http.client.BufferingClientHttpRequestWrapper", "request"),
    BUFFERED_RESPONSE("http.client.BufferingClientHttpResponseWrapper", "response"),
    APACHE_REQUEST("http.client.HttpComponentsClientHttpRequest", "httpRequest"),
    JETTY_REQUEST("http.client.JettyClientHttpRequest", "request"),
    SIMPLE_CONNECTION("http.client.SimpleClientHttpRequest", "connection"),
    REACTOR_CONNECTION("http.client.ReactorClientHttpResponse", "connection"),
    WEB_CLIENT_BUILDER("web.reactive.function.client.DefaultWebClient", "builder"),
    CONNECTOR("web.reactive.function.client.DefaultWebClientBuilder", "connector");

    final String owner;
    final String field;

    @SuppressWarnings("ImmutableEnumChecker") // any thread finds the same one
    private volatile @Nullable Field known;

    SpringField(String owner, String field) {
        this.owner = "org.springframework." + owner;
        this.field = field;
    }

    boolean isDeclaredBy(Object target) {
        return target.getClass().getName().equals(owner);
    }

    Object of(Object target) {
        return Objects.requireNonNull(read(target), field);
    }

    @Nullable
    Object read(Object target) {
        Field found = known;
        if (found == null) {
            found = find(target);
            known = found;
        }
        return ReflectionUtils.getField(found, target);
    }

    private Field find(Object target) {
        Field found = ReflectionUtils.findField(
                ClassUtils.resolveClassName(owner, target.getClass().getClassLoader()), field);
        if (found == null) {
            throw new IllegalStateException("Timer Wheel does not know this version of Spring: " + owner
                    + " has no field '" + field + "'. Upgrade Timer Wheel, or set timer-wheel.clients.exclude=http");
        }
        ReflectionUtils.makeAccessible(found);
        return found;
    }

    /** Returns what the target wraps, if it is this field's owner, and else the target. */
    Object unwrap(Object target) {
        return isDeclaredBy(target) ? unwrap(of(target)) : target;
    }
}
