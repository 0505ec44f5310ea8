package dev.timerwheel.internal.client;

import dev.timerwheel.internal.Classes;
import java.lang.reflect.Field;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A field of another library, for where it has no public hook. Keep it in a constant that the adapter loads at start-up.
 * If this version of the library lacks the field, that is logged once, the field reads as null, and {@link #whyMissing}
 * has the reason for the endpoint.
 */
public final class PrivateField<V> {

    private final Class<V> type;
    private final @Nullable Field field;
    private final @Nullable String whyMissing;

    /** Takes the declaring class by name. If the application lacks that class, nothing counts as missing. */
    public PrivateField(String owner, String name, Class<V> type) {
        this.type = type;
        boolean present = Classes.isPresent(owner);
        Field found = present ? ReflectionUtils.findField(Classes.load(owner), name) : null;
        boolean fits = found != null
                && (ClassUtils.isAssignable(type, found.getType())
                        || found.getType().isAssignableFrom(type))
                && found.trySetAccessible();
        this.field = fits ? found : null;
        this.whyMissing = present && !fits
                ? "This version of " + owner + " has no field '" + name
                        + "' that we can use. Upgrade whichever is older, that library or Timer Wheel"
                : null;
        if (whyMissing != null) {
            LogFactory.getLog(PrivateField.class).warn("A deadline cannot do all that it should. " + whyMissing);
        }
    }

    /** For an adapter that cannot work without these fields: throws {@link UnreachableException} if one is missing. */
    public static void require(PrivateField<?>... fields) {
        String missing = whyAnyIsMissing(fields);
        if (missing != null) {
            throw new UnreachableException(missing);
        }
    }

    /** Returns the reason for the first of these fields that is missing, or null if none is. */
    public static @Nullable String whyAnyIsMissing(PrivateField<?>... fields) {
        return Stream.of(fields)
                .flatMap(field -> Stream.ofNullable(field.whyMissing))
                .findFirst()
                .orElse(null);
    }

    /** Returns null also if the field is missing, the target is of another class, or the value of another type. */
    public @Nullable V get(Object target) {
        Object value = field != null && field.getDeclaringClass().isInstance(target)
                ? ReflectionUtils.getField(field, target)
                : null;
        return type.isInstance(value) ? type.cast(value) : null;
    }

    /** Does nothing if the field is missing. */
    public void set(Object target, @Nullable V value) {
        if (field != null) {
            ReflectionUtils.setField(field, target, value);
        }
    }

    public @Nullable String whyMissing() {
        return whyMissing;
    }
}
