package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Wait;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Wait} with the stops of a connection: a cancel at the deadline, and an abort after the grace. The operations
 * that follow each other in one timed call share it, since opening one costs a good part of a short query.
 */
final class ConnectionWait {

    /** A call that passes one of these is watched, or stays in the driver. */
    private static final Pattern OUR_FRAMES = Pattern.compile(
            Pattern.quote(ConnectionWait.class.getPackageName()) + "\\.(ConnectionWatch$|Watched|JdbcWrapper)");

    private static final long HEAD_START_NANOS = Duration.ofMillis(250).toNanos();

    final Wait wait;

    private final ConnectionWatch watch;
    private final Thread caller = Thread.currentThread();

    // Of the latest operation. Written by the caller before the wait says that it is waiting.
    private Rule rule;
    private @Nullable Statement statement;

    private volatile @Nullable Cancellation cancellation; // written by the first stop

    ConnectionWait(ConnectionWatch watch, Wait wait, Rule rule, @Nullable Statement statement) {
        this.watch = watch;
        this.wait = wait;
        this.rule = rule;
        this.statement = statement;
        Duration grace = rule == Rule.COMMIT ? watch.graces.commitGrace : watch.graces.grace;
        if (grace != null) {
            wait.afterGrace(grace, this::abort);
        }
        wait.onExpiry(this::cancel);
    }

    void prepareFor(Rule next, @Nullable Statement itsStatement) {
        rule = next;
        statement = itsStatement;
    }

    /** Returns whether the caller is in the driver now. For any thread. */
    boolean needsStopping() {
        return wait.isWaiting() || findUnwatchedWork();
    }

    /** Returns whether work that passes none of our proxies may yet begin, on an object that the driver handed out. */
    boolean coversDriverObjects() {
        return rule.refuses() && watch.exposed() != null;
    }

    /**
     * Waits for a cancel that is being sent, which could otherwise hit the next statement.
     *
     * @param failure what the driver threw
     */
    void close(@Nullable SQLException failure) {
        wait.close();
        Cancellation started = cancellation;
        if (started != null) {
            started.finish(failure);
        }
    }

    private void cancel() {
        boolean unwatched = !wait.isWaiting() && findUnwatchedWork();
        if ((wait.isWaiting() || coversDriverObjects()) && (rule.refuses() || rule == Rule.DISCARD)) {
            Cancellation starting = new Cancellation(watch, this, rule, statement, unwatched);
            cancellation = starting;
            wait.runElsewhere(watch.graces, starting::repeat);
            if (unwatched) {
                // The interrupt waits for this stop, and no cancel can be sent for a socket that it has closed.
                starting.awaitSent(HEAD_START_NANOS);
            }
        }
    }

    private void abort() {
        Cancellation started = cancellation;
        if (started != null) {
            started.giveUp();
        }
        if (needsStopping()) {
            watch.abort(rule, started == null ? null : started.failure());
        }
    }

    /** No driver tells whether a connection is in use, so this looks at the caller's stack. */
    private boolean findUnwatchedWork() {
        String driver = watch.exposed();
        if (driver == null || !rule.refuses()) {
            return false;
        }
        boolean inDriver = false;
        for (StackTraceElement frame : caller.getStackTrace()) {
            if (OUR_FRAMES.matcher(frame.getClassName()).lookingAt()) {
                return false;
            }
            inDriver |= frame.getClassName().startsWith(driver);
        }
        if (inDriver) {
            // It may be stopped in the middle of anything, such as a COPY.
            watch.discard();
        }
        return inDriver;
    }
}
