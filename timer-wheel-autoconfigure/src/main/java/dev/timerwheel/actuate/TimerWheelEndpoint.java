package dev.timerwheel.actuate;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.util.ReflectionUtils;

/**
 * Internal. The endpoint {@code timerwheel}.
 *
 * <p>It answers in maps, lists, strings, numbers and booleans. Over JMX, Boot converts an answer with the application's
 * own mapper, whose naming strategy and date format would otherwise change the fields.
 */
@Endpoint(id = "timerwheel", defaultAccess = Access.READ_ONLY)
@RegisterReflectionForBinding(WheelReport.class)
public final class TimerWheelEndpoint {

    private static final DateTimeFormatter TO_THE_MILLISECOND =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter();

    private final LoopWatch watch;
    private final List<EndpointSection> sections;

    public TimerWheelEndpoint(LoopWatch watch) {
        this(watch, List.of());
    }

    public TimerWheelEndpoint(LoopWatch watch, List<EndpointSection> sections) {
        this.sections = sections;
        this.watch = watch;
    }

    @ReadOperation
    public Map<String, Object> timerWheel() {
        Map<String, Object> fields = fieldsOf(WheelReport.of(watch));
        sections.forEach(
                section -> fields.put(section.field(), plain(section.entries().get())));
        return OperationResponseBody.of(fields);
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

    private static Object plain(Object value) {
        if (value instanceof Record record) {
            return fieldsOf(record);
        }
        if (value instanceof List<?> list) {
            return list.stream().map(TimerWheelEndpoint::plain).toList();
        }
        return value instanceof Instant instant ? TO_THE_MILLISECOND.format(instant) : value;
    }
}
