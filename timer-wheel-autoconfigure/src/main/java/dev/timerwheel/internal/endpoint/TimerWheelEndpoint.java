package dev.timerwheel.internal.endpoint;

import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.call.CallRegistry;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.limits.LimitOverrides;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.LoopSnapshot;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LoopWatch;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.security.Principal;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import javax.security.auth.Subject;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.lang.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * The endpoint {@code timerwheel}.
 *
 * <p>It answers in maps, lists, strings, numbers and booleans. Over JMX, Boot converts an answer with the application's
 * own mapper, whose naming strategy and date format would otherwise change the fields.
 *
 * <p>An optional parameter has Spring's {@code Nullable}, the only mark that both Boot lines know.
 */
@Endpoint(id = TimerWheelEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class TimerWheelEndpoint {

    static final String ID = "timerwheel";
    static final String ACCESS = "management.endpoint.timerwheel.access";
    static final String ANONYMOUS = "an anonymous user";

    private static final DateTimeFormatter TO_THE_MILLISECOND =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter();

    private final LoopWatch watch;
    private final CallRegistry calls;
    private final CallHistory history;
    private final LimitOverrides overrides;
    private final boolean writable;
    private final List<EndpointSection> sections;

    TimerWheelEndpoint(
            LoopWatch watch,
            CallHistory history,
            LimitOverrides overrides,
            boolean writable,
            List<EndpointSection> sections) {
        this.watch = watch;
        this.calls = watch.wheel().guard().calls();
        this.history = history;
        this.overrides = overrides;
        this.writable = writable;
        this.sections = sections;
    }

    @ReadOperation
    public Map<String, Object> timerWheel() {
        List<Map<String, Object>> contexts = new ArrayList<>();
        long pending = 0;
        for (LoopSnapshot loop : watch.inspectAll()) {
            ContextSnapshot context = watch.wheel().context(loop.id());
            Map<String, Object> entry = fieldsOf(context);
            entry.put("lagMillis", loop.behindMillis());
            contexts.add(entry);
            pending += context.pending();
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("running", watch.wheel().isRunning());
        fields.put("pending", pending);
        fields.put("contexts", contexts);
        fields.put("timeouts", plain(calls.all().stream().map(this::report).toList()));
        for (EndpointSection section : sections) {
            Object value = section.value().get();
            if (value != null) {
                fields.put(section.field(), plain(value));
            }
        }
        return OperationResponseBody.of(fields);
    }

    @ReadOperation
    public Map<String, Object> timeout(@Selector String name) {
        Map<String, Object> fields = fieldsOf(report(find(name)));
        fields.put("recentTimeouts", plain(history.recentTimeouts(name)));
        return OperationResponseBody.of(fields);
    }

    /** Every value is taken as text, so that a bad one gets our message and not that of a converter. */
    @WriteOperation
    public Map<String, Object> override(
            @Selector String name, @Nullable String limit, @Nullable String reportOnly, @Nullable String ttl) {
        return override(name, limit, reportOnly, ttl, jmxUser());
    }

    @DeleteOperation
    public Map<String, Object> dropOverride(@Selector String name) {
        return dropOverride(name, jmxUser());
    }

    Map<String, Object> override(
            String name, @Nullable String limit, @Nullable String reportOnly, @Nullable String ttl, String user) {
        CallStats stats = findToWrite(name);
        try {
            overrides.set(stats, limit, reportOnly, ttl, user);
        } catch (IllegalArgumentException e) {
            throw new Refusal(Refusal.BAD_REQUEST, String.valueOf(e.getMessage()));
        } catch (RejectedExecutionException e) {
            throw new Refusal(
                    Refusal.UNAVAILABLE,
                    "The wheel is full or closed, so the ttl cannot be kept. Send the override without one.");
        }
        return timeout(name);
    }

    Map<String, Object> dropOverride(String name, String user) {
        overrides.drop(findToWrite(name), user);
        return timeout(name);
    }

    private CallStats findToWrite(String name) {
        CallStats stats = find(name);
        if (!writable) {
            throw new Refusal(Refusal.FORBIDDEN, "To allow changes to limits, set " + ACCESS + "=unrestricted.");
        }
        return stats;
    }

    private CallStats find(String name) {
        CallStats stats = calls.find(name);
        if (stats == null) {
            throw new Refusal(
                    Refusal.NOT_FOUND,
                    "No timeout has the name '" + name + "'. Spell it as the endpoint's list 'timeouts' does.");
        }
        return stats;
    }

    private TimeoutReport report(CallStats stats) {
        return TimeoutReport.of(stats, overrides.termsOf(stats), history);
    }

    /** Boot tells an operation of no principal over JMX, but the connector runs it as the user who has logged in. */
    @SuppressWarnings("removal") // Java 17 has only the old way to ask, and Java 23 only the new one
    private static String jmxUser() {
        Method current = ReflectionUtils.findMethod(Subject.class, "current");
        Subject subject = current != null
                ? (Subject) ReflectionUtils.invokeMethod(current, null)
                : Subject.getSubject(java.security.AccessController.getContext());
        return Stream.ofNullable(subject)
                        .flatMap(known -> known.getPrincipals().stream())
                        .map(Principal::getName)
                        .findFirst()
                        .orElse(ANONYMOUS)
                + " over JMX";
    }

    private static Map<String, Object> fieldsOf(Record record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            Method accessor = component.getAccessor();
            ReflectionUtils.makeAccessible(accessor);
            Object value = ReflectionUtils.invokeMethod(accessor, record);
            if (value != null) {
                fields.put(component.getName(), plain(value));
            }
        }
        return fields;
    }

    /** Turns records into maps without their null components, and instants into text. */
    public static Object plain(Object value) {
        if (value instanceof Record record) {
            return fieldsOf(record);
        }
        if (value instanceof List<?> list) {
            return list.stream().map(TimerWheelEndpoint::plain).toList();
        }
        return value instanceof Instant instant ? TO_THE_MILLISECOND.format(instant) : value;
    }
}
