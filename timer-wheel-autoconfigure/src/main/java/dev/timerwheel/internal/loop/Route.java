package dev.timerwheel.internal.loop;

import java.util.concurrent.Executor;

/** A choice of wheel and executor, with a {@link Lane} for it in every context. */
public final class Route {

    private final Engine engine;
    private final Affinity affinity;
    private final Lane[] lanes;

    Route(Engine engine, WheelContext[] contexts, boolean coarse, Executor executor) {
        this.engine = engine;
        this.affinity = engine.affinity;
        this.lanes = new Lane[contexts.length];
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = contexts[i].lane(coarse, executor);
        }
    }

    /** Returns the lane in the calling thread's context. */
    public Lane lane() {
        return lanes[affinity.contextIndex()];
    }

    public Executor executor() {
        return lanes[0].executor;
    }

    public Engine engine() {
        return engine;
    }
}
