package dev.timerwheel.bench;

import com.typesafe.config.ConfigFactory;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.Scheduler;
import scala.concurrent.ExecutionContext;

/** Pekko's scheduler at its finest tick, with as many buckets as Netty's. It runs callbacks on its own thread. */
final class PekkoTimers implements Timers {

    private static final String SETTINGS = """
            pekko.daemonic = on
            pekko.loglevel = OFF
            pekko.scheduler.tick-duration = 1ms
            pekko.scheduler.ticks-per-wheel = 65536
            """;

    private final Scheduler scheduler =
            ActorSystem.create("bench", ConfigFactory.parseString(SETTINGS)).scheduler();
    private final ExecutionContext inline = ExecutionContext.fromExecutor(Runnable::run);

    @Override
    public Object arm(Delay delay, Task task) {
        return scheduler.scheduleOnce(delay.finite(), task, inline);
    }

    @Override
    public void cancel(Object handle) {
        ((Cancellable) handle).cancel();
    }
}
