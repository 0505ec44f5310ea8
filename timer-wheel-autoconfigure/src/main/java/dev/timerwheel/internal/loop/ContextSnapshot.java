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
            @Nullable Lowres latest,
            long nowNanos) {
        long resolutionMillis = TimeUnit.MILLISECONDS.convert(context.engine.lowresResolution());
        Long filledAgoMillis = latest == null ? null : Nanos.floorTick(context.engine.ageNanos(latest, nowNanos));
        LowresCache lowres = cached == null
                ? new LowresCache(resolutionMillis, false, null, null, filledAgoMillis)
                : new LowresCache(resolutionMillis, true, filledAgoMillis, cached.systemTime(), filledAgoMillis);
        return new ContextSnapshot(
                context.id,
                context.threadName(),
                generation,
                precise.size() + (long) coarse.size(),
                NextExpiry.of(precise, coarse, Nanos.floorTick(nowNanos)),
                lowres,
                List.of(WheelState.of(PRECISE, precise), WheelState.of(COARSE, coarse)));
    }

    /**
     * The next slot that the context must process.
     *
     * @param inMillis the time until then, or 0 if it is overdue
     * @param cascade whether the slot moves its timers down a level, instead of firing them all
     * @param dueWithinMillis the time until the last deadline that belongs in the slot
     */
    public record NextExpiry(
            long inMillis, String precision, int level, int slot, boolean cascade, long dueWithinMillis) {

        private static @Nullable NextExpiry of(Wheel.State preciseWheel, Wheel.State coarseWheel, long nowTick) {
            Wheel.Slot precise = preciseWheel.nextSlot();
            Wheel.Slot coarse = coarseWheel.nextSlot();
            if (precise != null && (coarse == null || precise.tick() <= coarse.tick())) {
                long widthTicks = preciseWheel.levels().get(precise.level()).granularityTicks();
                return of(PRECISE, precise, widthTicks, nowTick);
            }
            // A coarse timer has been rounded up to the tick of its slot.
            return coarse == null ? null : of(COARSE, coarse, 1, nowTick);
        }

        private static NextExpiry of(String precision, Wheel.Slot slot, long widthTicks, long nowTick) {
            return new NextExpiry(
                    Math.max(0, slot.tick() - nowTick),
                    precision,
                    slot.level(),
                    slot.index(),
                    widthTicks > 1,
                    Math.max(0, slot.tick() + widthTicks - 1 - nowTick));
        }
    }

    /** The lowres cache. Age and time are null while nothing is cached, and {@code filledAgoMillis} if nothing ever was. */
    public record LowresCache(
            long resolutionMillis,
            boolean cached,
            @Nullable Long ageMillis,
            @Nullable Instant systemTime,
            @Nullable Long filledAgoMillis) {}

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
