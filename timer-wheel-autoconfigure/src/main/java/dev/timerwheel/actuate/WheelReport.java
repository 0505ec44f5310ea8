package dev.timerwheel.actuate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.WheelInternals;
import dev.timerwheel.internal.guard.CallStats;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.LoopSnapshot;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The endpoint's answer. The names of these records' components, and of those they hold, are its fields. */
record WheelReport(boolean running, long pending, List<Context> contexts, List<Timeout> timeouts) {

    private static final int MOST_OVERRUNS = 10;

    static WheelReport of(LoopWatch watch) {
        WheelInternals wheel = watch.wheel();
        List<Context> contexts = watch.inspectAll().stream()
                .map(loop -> Context.of(wheel.context(loop.id()), loop))
                .toList();
        return new WheelReport(
                wheel.isRunning(),
                contexts.stream().mapToLong(Context::pending).sum(),
                contexts,
                wheel.guard().calls().all().stream().map(Timeout::of).toList());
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

    record Timeout(
            String name,
            @Nullable Long limitMillis,
            @Nullable String origin,
            @Nullable String mode,
            long calls,
            long timeouts,
            int overrunning,
            List<Overrun> oldestOverrunning) {

        private static Timeout of(CallStats stats) {
            CallStats.Setting setting = stats.setting();
            Duration limit = setting == null ? null : setting.limit();
            // A call is counted before its timeout is, so in this order there are never more timeouts than calls.
            long timeouts = stats.timeouts();
            return new Timeout(
                    stats.name(),
                    limit == null ? null : millisRoundedUp(limit),
                    setting == null ? null : setting.origin(),
                    setting == null ? null : setting.mode(),
                    stats.calls(),
                    timeouts,
                    stats.overrunning(),
                    stats.oldestOverruns(MOST_OVERRUNS).stream()
                            .map(call -> new Overrun(call.thread(), call.age().toMillis()))
                            .toList());
        }

        private static long millisRoundedUp(Duration limit) {
            long millis = Math.max(0, MILLISECONDS.convert(limit));
            return millis < Long.MAX_VALUE && limit.compareTo(Duration.ofMillis(millis)) > 0 ? millis + 1 : millis;
        }
    }

    record Overrun(@Nullable String thread, long ageMillis) {}
}
