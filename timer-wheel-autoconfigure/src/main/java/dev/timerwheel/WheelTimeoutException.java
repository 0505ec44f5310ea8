package dev.timerwheel;

import dev.timerwheel.internal.call.Provenance;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A call ran out of time. That does not mean that nothing happened: the work may have had some or all of its effects.
 * The cause, if there is one, is what the work threw when it was stopped.
 */
public class WheelTimeoutException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String name;
    private final Duration limit;
    private final Duration elapsed;

    /** Set by the timed call that makes this exception, if one does. */
    private @Nullable Provenance provenance;

    public WheelTimeoutException(String name, Duration limit, Duration elapsed, @Nullable Throwable cause) {
        super(message(name, limit, elapsed), cause);
        this.name = name;
        this.limit = limit;
        this.elapsed = elapsed;
    }

    /** Returns the name of the call whose limit expired. Of nested calls, that may be an outer one. */
    public String getName() {
        return name;
    }

    public Duration getLimit() {
        return limit;
    }

    /** Returns how long that call had been running when this exception was made. */
    public Duration getElapsed() {
        return elapsed;
    }

    /**
     * Returns what became of the Spring transactions that began inside the call, the method's own included, as they
     * stood when the caller got this exception.
     */
    public TransactionOutcome getTransactionOutcome() {
        return provenance == null ? TransactionOutcome.NONE : provenance.transactions();
    }

    /**
     * Returns whether repeating the call could do something twice: a transaction has committed or is in doubt, the body
     * still runs, or a client has sent something that no rollback undoes, such as an auto-committed write or a POST. It
     * knows nothing of clients that the deadline does not reach, or of memory.
     */
    public boolean mayHaveTakenEffect() {
        return provenance != null && provenance.mayHaveTakenEffect();
    }

    /** Returns whether the call never began, because its name is offered more calls than it can answer in time. */
    public boolean wasRefused() {
        return provenance != null && provenance.wasRefused();
    }

    @Override
    public @Nullable String getMessage() {
        if (wasRefused()) {
            return "'" + name + "' was refused: it is offered more calls than it can answer within " + millis(limit)
                    + " ms";
        }
        return provenance != null && provenance.wasCancelled()
                ? "'" + name + "' was stopped after " + millis(elapsed) + " ms, since nobody waits for it any more"
                : super.getMessage();
    }

    private static String message(String name, Duration limit, Duration elapsed) {
        return "'" + Objects.requireNonNull(name, "name") + "' exceeded its limit of "
                + millis(Objects.requireNonNull(limit, "limit")) + " ms (elapsed: "
                + millis(Objects.requireNonNull(elapsed, "elapsed")) + " ms)";
    }

    private static String millis(Duration duration) {
        return BigDecimal.valueOf(duration.getSeconds(), -3)
                .add(BigDecimal.valueOf(duration.getNano(), 6))
                .setScale(3, RoundingMode.CEILING)
                .stripTrailingZeros()
                .toPlainString();
    }
}
