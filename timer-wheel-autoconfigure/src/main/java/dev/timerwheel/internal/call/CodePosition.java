package dev.timerwheel.internal.call;

import java.lang.StackWalker.StackFrame;
import java.util.List;

/**
 * Where a thread is in its code. That tells a retry from clean-up: a {@code catch} or {@code finally} block comes after the
 * operation that failed, and only a loop leads back to that operation or to the steps before it. Immutable.
 */
public final class CodePosition {

    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private final List<StackFrame> frames; // innermost first

    private CodePosition(List<StackFrame> frames) {
        this.frames = frames;
    }

    /** The adapter's own frames are left out, since it may stop each attempt at another step. */
    public static CodePosition here() {
        return new CodePosition(STACK.walk(frames ->
                frames.dropWhile(frame -> isInternal(frame.getDeclaringClass())).toList()));
    }

    /** Returns whether the thread has moved on since {@code earlier}: further in one method, or into another. */
    boolean isPast(CodePosition earlier) {
        for (int depth = 1; depth <= Math.min(frames.size(), earlier.frames.size()); depth++) {
            StackFrame now = frames.get(frames.size() - depth);
            StackFrame then = earlier.frames.get(earlier.frames.size() - depth);
            if (now.getDeclaringClass() != then.getDeclaringClass()
                    || !now.getMethodName().equals(then.getMethodName())) {
                return true;
            }
            // Not the line: a try-with-resources closes on its first line.
            if (now.getByteCodeIndex() != then.getByteCodeIndex()) {
                return now.getByteCodeIndex() > then.getByteCodeIndex();
            }
        }
        return false;
    }

    private static boolean isInternal(Class<?> type) {
        return type.getName().startsWith("dev.timerwheel.internal.")
                && type.getProtectionDomain().equals(CodePosition.class.getProtectionDomain());
    }
}
