package dev.timerwheel.internal.client.http;

import java.lang.reflect.Field;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The private fields that lead from one of Spring's clients to its connection. Spring has no getters for them. Where a
 * version of Spring lacks one, the client still works, and the endpoint says what is lost.
 */
enum SpringField {
    CLIENT_FACTORY("web.client.DefaultRestClient", "clientRequestFactory"),
    TEMPLATE_FACTORY("http.client.support.HttpAccessor", "requestFactory"),
    BUFFERED_REQUEST("http.client.BufferingClientHttpRequestWrapper", "request"),
    BUFFERED_RESPONSE("http.client.BufferingClientHttpResponseWrapper", "response"),
    APACHE_REQUEST("http.client.HttpComponentsClientHttpRequest", "httpRequest"),
    JETTY_REQUEST("http.client.JettyClientHttpRequest", "request"),
    SIMPLE_CONNECTION("http.client.SimpleClientHttpRequest", "connection"),
    REACTOR_CONNECTION("http.client.ReactorClientHttpResponse", "connection"),
    CONNECTOR("web.reactive.function.client.DefaultWebClientBuilder", "connector");

    final String owner;
    final String field;

    @SuppressWarnings({"ImmutableEnumChecker", "NullableOptional"}) // any thread finds the same one
    private volatile @Nullable Optional<Field> known;

    SpringField(String owner, String field) {
        this.owner = "org.springframework." + owner;
        this.field = field;
    }

    boolean isDeclaredBy(Object target) {
        return target.getClass().getName().equals(owner);
    }

    /** Returns null also if this version of Spring has no such field, or keeps something else in it. */
    <T> @Nullable T read(Object target, Class<T> type) {
        Field found = find();
        Object value = found != null && found.getDeclaringClass().isInstance(target)
                ? ReflectionUtils.getField(found, target)
                : null;
        return type.isInstance(value) ? type.cast(value) : null;
    }

    /** Returns what the target wraps, if it is this field's owner, and else the target. */
    <T> T unwrap(T target, Class<T> type) {
        T inner = isDeclaredBy(target) ? read(target, type) : null;
        return inner == null ? target : unwrap(inner, type);
    }

    /** Returns the endpoint's reason if one of the fields is missing. Their libraries must be present. */
    static @Nullable String shortfall(SpringField... needed) {
        for (SpringField one : needed) {
            if (one.find() == null) {
                return "A request may outlast its deadline, because in this version of Spring " + one.owner
                        + " has no field '" + one.field + "'. Upgrade Timer Wheel";
            }
        }
        return null;
    }

    private @Nullable Field find() {
        Optional<Field> found = known;
        if (found == null) {
            ClassLoader loader = SpringField.class.getClassLoader();
            found = ClassUtils.isPresent(owner, loader)
                    ? Optional.ofNullable(ReflectionUtils.findField(ClassUtils.resolveClassName(owner, loader), field))
                    : Optional.empty();
            found.ifPresent(ReflectionUtils::makeAccessible);
            known = found;
        }
        return found.orElse(null);
    }
}
