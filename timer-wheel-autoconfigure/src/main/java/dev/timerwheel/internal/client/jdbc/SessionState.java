package dev.timerwheel.internal.client.jdbc;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a timeout may have left a connection's session dirty: with a tenant still set, say, or inside a transaction
 * that the pool knows nothing of. A query that is merely cancelled leaves it clean.
 */
final class SessionState {

    /** Changes nothing that outlives its transaction. Comments may stand before it. */
    private static final Pattern PLAIN = Pattern.compile(
            "(?:\\s|\\(|/\\*.*?\\*/|--[^\\n]*)*+(?:select|insert|update|delete|merge|replace|with|values"
                    + "|commit|rollback|savepoint|release|set\\s+(?:local|transaction))\\b",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern FUNCTION_CALL = Pattern.compile("(?is)\\s*select\\s+[\\w.]+\\s*\\((?!.*\\bfrom\\b).*");

    private static final Pattern PROCEDURE_CALL = Pattern.compile("(?i)\\s*(?:\\{|call\\b|exec)");

    private boolean used;
    private boolean changed;

    /** If so, nothing has run that could have undone the change. */
    private boolean latestWasStopped;

    private boolean dirty;

    static boolean callsProcedure(String sql) {
        return PROCEDURE_CALL.matcher(sql).lookingAt();
    }

    void noteSent(@Nullable String sql) {
        used = true;
        latestWasStopped = false;
        changed = changed || !isPlain(sql);
    }

    /** @param sent false if it was refused */
    void noteStopped(@Nullable String sql, boolean sent, boolean wasCleanUp) {
        latestWasStopped = true;
        boolean mayReset = !isPlain(sql)
                || (!sent && sql != null && FUNCTION_CALL.matcher(sql).matches());
        dirty |= used && (wasCleanUp || mayReset);
    }

    boolean mayBeDirty() {
        return dirty || (changed && latestWasStopped);
    }

    private static boolean isPlain(@Nullable String sql) {
        return sql == null || Rule.isOrdinary(sql) || PLAIN.matcher(sql).lookingAt();
    }
}
