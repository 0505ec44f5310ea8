package dev.timerwheel.internal.call;

import dev.timerwheel.TransactionOutcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one call has waited for, and what became of the transactions that began in it. Thread-safe. */
public final class Ledger {

    /** Names are meant to be constants. This bounds the harm of one that is made from data. */
    private static final int MOST_CLIENTS = 16;

    private final Call call;

    // Guarded by this object's monitor.
    private final List<Client> clients = new ArrayList<>(3);
    private TransactionOutcome ended = TransactionOutcome.NONE;
    private int openTransactions;
    private boolean effect;
    private @Nullable Object note;
    private @Nullable List<BooleanSupplier> writtenInJoined;

    Ledger(Call call) {
        this.call = call;
    }

    /** Notes a wait in this call and those around it. Run the result when it is over; only the first run counts. */
    public static Runnable waitBegan(Call innermost, String client) {
        AtomicBoolean over = new AtomicBoolean();
        changeWaits(innermost, client, 1);
        return () -> {
            if (over.compareAndSet(false, true)) {
                changeWaits(innermost, client, -1);
            }
        };
    }

    /** Notes that something was sent that no rollback undoes: in this call, those around it, and all on this thread. */
    static void noteEffect(@Nullable Call innermost) {
        if (innermost != null) {
            innermost.noteEffect();
        }
        CallStack.all().forEach(call -> call.ledger().noteEffect());
    }

    /** Notes a transaction in these calls. Tell the result how it has ended; only the first time counts. */
    public static Consumer<TransactionOutcome> transactionBegan(Collection<Call> calls) {
        AtomicBoolean over = new AtomicBoolean();
        calls.forEach(call -> call.ledger().changeTransactions(1, TransactionOutcome.NONE));
        return end -> {
            if (over.compareAndSet(false, true)) {
                calls.forEach(call -> call.ledger().changeTransactions(-1, end));
            }
        };
    }

    /** Notes in these calls how a transaction ends, in one step, so that it is never seen as open. */
    public static void noteOutcome(Collection<Call> calls, TransactionOutcome outcome) {
        calls.forEach(call -> call.ledger().changeTransactions(0, outcome));
    }

    /** Returns the time for which each client has been waited for so far. Waits that overlap count once. */
    public synchronized Map<String, Duration> spent() {
        long nowNanos = call.nowNanos();
        Map<String, Duration> spent = new LinkedHashMap<>();
        for (Client client : clients) {
            spent.put(
                    client.name, Duration.ofNanos(client.nanos + (client.open > 0 ? nowNanos - client.sinceNanos : 0)));
        }
        return spent;
    }

    /** Returns the client that is being waited for, and of several the one whose wait began last. */
    public synchronized @Nullable String waitingOn() {
        Client latest = null;
        for (Client client : clients) {
            if (client.open > 0 && (latest == null || client.sinceNanos >= latest.sinceNanos)) {
                latest = client;
            }
        }
        return latest == null ? null : latest.name;
    }

    /** Notes the test of whether the call has written in a transaction that it only joined, and that is still open. */
    public synchronized void noteJoined(BooleanSupplier written) {
        if (writtenInJoined == null) {
            writtenInJoined = new ArrayList<>(2);
        }
        writtenInJoined.add(written);
    }

    public boolean hasWrittenInJoined() {
        List<BooleanSupplier> tests;
        synchronized (this) {
            tests = writtenInJoined == null ? List.of() : List.copyOf(writtenInJoined);
        }
        // Outside the monitor: a transaction holds its own while it calls noteJoined.
        return tests.stream().anyMatch(BooleanSupplier::getAsBoolean);
    }

    /** Returns what a {@link CallStats.Listener} has kept from the deadline for the call's end. */
    public synchronized @Nullable Object note() {
        return note;
    }

    public synchronized void note(Object kept) {
        note = kept;
    }

    synchronized TransactionOutcome transactions() {
        return openTransactions > 0 ? TransactionOutcome.UNKNOWN : ended;
    }

    synchronized boolean mayHaveTakenEffect() {
        return effect || transactions().compareTo(TransactionOutcome.COMMITTED) >= 0;
    }

    public synchronized void noteEffect() {
        effect = true;
    }

    private synchronized void changeTransactions(int change, TransactionOutcome end) {
        openTransactions += change;
        ended = end.compareTo(ended) > 0 ? end : ended;
    }

    static void changeWaits(Call innermost, String client, int change) {
        for (Call call = innermost; call != null; call = call.parent()) {
            call.ledger().changeWaits(client, change);
        }
    }

    private synchronized void changeWaits(String name, int change) {
        Client client = find(name);
        if (client == null) {
            if (clients.size() == MOST_CLIENTS) {
                return;
            }
            client = new Client(name);
            clients.add(client);
        }
        client.open += change;
        if (change > 0) {
            if (client.open == 1) {
                client.sinceNanos = call.nowNanos();
            }
        } else if (client.open == 0) {
            client.nanos += call.nowNanos() - client.sinceNanos;
        }
    }

    private @Nullable Client find(String name) {
        for (Client client : clients) {
            if (client.name.equals(name)) {
                return client;
            }
        }
        return null;
    }

    private static final class Client {

        final String name;
        int open;
        long sinceNanos;
        long nanos;

        Client(String name) {
            this.name = name;
        }
    }
}
