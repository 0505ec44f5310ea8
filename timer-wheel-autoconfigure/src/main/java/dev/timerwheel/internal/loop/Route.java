package dev.timerwheel.internal.loop;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A choice of wheel and executor, with a {@link Lane} for it in every context. */
public final class Route {

    private final Engine engine;
    private final boolean coarse;
    private final Lane[] lanes;

    // A cache of what the affinity says, which saves arming a chain of loads: some 5% of the churn benchmark. Racing
    // threads write the same lane, whose fields are final.
    private final @Nullable Lane[] byThreadClass;

    Route(Engine engine, WheelContext[] contexts, boolean coarse, Executor executor) {
        this.engine = engine;
        this.coarse = coarse;
        this.byThreadClass = new Lane[engine.affinity.classes()];
        this.lanes = new Lane[contexts.length];
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = contexts[i].lane(coarse, executor);
        }
    }

    /** Returns the lane in the calling thread's context. */
    public Lane lane() {
        Thread thread = Thread.currentThread();
        Lane lane = byThreadClass[Affinity.classOf(thread, byThreadClass.length)];
        return lane == null || thread instanceof Driver ? findLane(thread) : lane;
    }

    /** See {@link Engine#nowNanos}. */
    public long nowNanos() {
        return engine.nowNanos();
    }

    /** See {@link Lane#nowNanos(long)}. A precise reading need not wait for the lane to load: a tenth of churn's cost. */
    public long nowNanos(Lane lane, long delayNanos) {
        return coarse ? lane.nowNanos(delayNanos) : engine.nowNanos();
    }

    public Executor executor() {
        return lanes[0].executor;
    }

    public Engine engine() {
        return engine;
    }

    private Lane findLane(Thread thread) {
        Lane lane = lanes[engine.affinity.contextIndex()];
        if (!(thread instanceof Driver)) {
            byThreadClass[Affinity.classOf(thread, byThreadClass.length)] = lane;
        }
        return lane;
    }
}
