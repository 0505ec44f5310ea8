package dev.timerwheel.internal.endpoint;

import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.LoopSnapshot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The endpoint's answer. The names of these records' components, and of those they hold, are its fields. */
record WheelReport(boolean running, long pending, List<Context> contexts, List<TimeoutReport> timeouts) {

    static WheelReport of(LoopWatch watch, List<TimeoutReport> timeouts) {
        WheelInternals wheel = watch.wheel();
        List<Context> contexts = watch.inspectAll().stream()
                .map(loop -> Context.of(wheel.context(loop.id()), loop))
                .toList();
        return new WheelReport(
                wheel.isRunning(), contexts.stream().mapToLong(Context::pending).sum(), contexts, timeouts);
    }

    record Context(
            int id,
            String thread,
            long generation,
            long pending,
            long lagMillis,
            ContextSnapshot.@Nullable NextExpiry nextExpiry,
            ContextSnapshot.LowresCache lowres,
            List<ContextSnapshot.WheelState> wheels) {

        private static Context of(ContextSnapshot context, LoopSnapshot loop) {
            return new Context(
                    context.id(),
                    context.thread(),
                    context.generation(),
                    context.pending(),
                    loop.behindMillis(),
                    context.nextExpiry(),
                    context.lowres(),
                    context.wheels());
        }
    }
}
