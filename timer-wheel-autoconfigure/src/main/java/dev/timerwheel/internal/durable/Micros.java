package dev.timerwheel.internal.durable;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Times as the table has them: microseconds since the epoch, which no driver's or server's time zone can shift. */
final class Micros {

    static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
    static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999Z");

    private static final long PER_SECOND = 1_000_000;

    private Micros() {}

    static long floor(Instant time) {
        return time.getEpochSecond() * PER_SECOND + time.getNano() / 1000;
    }

    /** For a due time, which must never come early. */
    static long ceiling(Instant time) {
        return floor(time.plusNanos(999));
    }

    static Instant due(ResultSet row) throws SQLException {
        return Objects.requireNonNull(read(row, "execution_time"));
    }

    static @Nullable Instant read(ResultSet row, String column) throws SQLException {
        long micros = row.getLong(column);
        return row.wasNull() ? null : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }
}
