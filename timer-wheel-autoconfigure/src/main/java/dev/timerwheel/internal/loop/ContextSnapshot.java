package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What one context holds. Taking it starts no thread, fills no cache, and costs the same for any number of timers. */
public record ContextSnapshot(
        int id,
        String thread,
        long generation,
        long pending,
        @Nullable NextExpiry nextExpiry,
        LowresCache lowres,
        List<WheelState> wheels) {

    private static final String PRECISE = "PRECISE";
    private static final String COARSE = "COARSE";

    static ContextSnapshot of(
            WheelContext context,
            long generation,
            Wheel.State precise,
            Wheel.State coarse,
            @Nullable Lowres cached,
            long nowNanos) {
        long resolutionMillis = TimeUnit.MILLISECONDS.convert(context.engine.lowresResolution());
        LowresCache lowres = cached == null
                ? new LowresCache(resolutionMillis, false, null, null)
                : new LowresCache(
                        resolutionMillis,
                        true,
                        Nanos.floorTick(context.engine.ageNanos(cached, nowNanos)),
                        cached.systemTime());
        return new ContextSnapshot(
                context.id,
                context.threadName(),
                generation,
                precise.size() + (long) coarse.size(),
                NextExpiry.of(precise.nextSlot(), coarse.nextSlot(), Nanos.floorTick(nowNanos)),
                lowres,
                List.of(WheelState.of(PRECISE, precise), WheelState.of(COARSE, coarse)));
    }

    /** The next slot that the context must process. {@code inMillis} is 0 if that is overdue. */
    public record NextExpiry(long inMillis, String precision, int level, int slot) {

        private static @Nullable NextExpiry of(
                Wheel.@Nullable Slot precise, Wheel.@Nullable Slot coarse, long nowTick) {
            if (precise != null && (coarse == null || precise.tick() <= coarse.tick())) {
                return of(PRECISE, precise, nowTick);
            }
            return coarse == null ? null : of(COARSE, coarse, nowTick);
        }

        private static NextExpiry of(String precision, Wheel.Slot slot, long nowTick) {
            return new NextExpiry(Math.max(0, slot.tick() - nowTick), precision, slot.level(), slot.index());
        }
    }

    /** The lowres cache. Age and time are null while nothing is cached. */
    public record LowresCache(
            long resolutionMillis,
            boolean cached,
            @Nullable Long ageMillis,
            @Nullable Instant systemTime) {}

    /** One wheel, with its levels from the finest up. */
    public record WheelState(String precision, long elapsedMillis, List<LevelState> levels) {

        private static WheelState of(String precision, Wheel.State wheel) {
            List<LevelState> levels =
                    wheel.levels().stream().map(LevelState::of).toList();
            return new WheelState(precision, wheel.elapsedTick(), levels);
        }
    }

    /** One level of a wheel. */
    public record LevelState(
            int level, long granularityMillis, long rangeMillis, int timers, List<Integer> occupiedSlots) {

        private static LevelState of(Wheel.Level level) {
            List<Integer> slots = IntStream.range(0, Long.SIZE)
                    .filter(slot -> (level.occupied() & (1L << slot)) != 0)
                    .boxed()
                    .toList();
            long granularity = level.granularityTicks();
            return new LevelState(level.level(), granularity, granularity * Long.SIZE, level.nodes(), slots);
        }
    }
}
