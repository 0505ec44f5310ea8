package dev.timerwheel.internal;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Knows classes by name, since the application may lack their libraries. */
public final class Classes {

    private Classes() {}

    public static boolean isPresent(String name) {
        return ClassUtils.isPresent(name, Classes.class.getClassLoader());
    }

    public static Class<?> load(String name) {
        return ClassUtils.resolveClassName(name, Classes.class.getClassLoader());
    }

    /** Returns whether the type is, extends or implements the one of this name, which it does not load. */
    public static boolean isA(@Nullable Class<?> type, String name) {
        return type != null
                && (type.getName().equals(name)
                        || isA(type.getSuperclass(), name)
                        || Arrays.stream(type.getInterfaces()).anyMatch(each -> isA(each, name)));
    }
}
