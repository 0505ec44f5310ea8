package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import dev.timerwheel.internal.LogLine;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Warns of the runs of one method, at most ten times a minute. Thread-safe. */
final class FailureLog {

    private static final Log LOG = LogFactory.getLog(FailureLog.class);
    private static final int PER_MINUTE = 10;

    private Instant minuteBegan = Micros.FIRST; // guarded by this
    private long inThisMinute; // guarded by this

    synchronized void warn(Instant now, Execution run, String what, @Nullable Throwable cause) {
        String leftOut = "";
        if (Duration.between(minuteBegan, now).abs().toMinutes() > 0) {
            if (inThisMinute > PER_MINUTE) {
                leftOut = ". " + (inThisMinute - PER_MINUTE) + " earlier warnings of this name were left out";
            }
            minuteBegan = now;
            inThisMinute = 0;
        }
        if (++inThisMinute <= PER_MINUTE) {
            String timer = "The durable timer " + run.getTaskName() + " with the key \"" + run.getId() + "\" ";
            LOG.warn(LogLine.of(timer + what + leftOut), cause);
        }
    }
}
