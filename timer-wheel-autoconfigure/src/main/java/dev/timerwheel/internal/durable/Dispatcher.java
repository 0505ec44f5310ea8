package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shares the threads and connections among the lanes: which lane claims next, how many timers, and which run starts.
 * Thread-safe.
 *
 * <p>A claimed timer can no longer be cancelled or go to another instance, so a lane claims what it can start. In a
 * backlog of quick methods that would make claims the main cost, so it claims as many more as its pace.
 */
final class Dispatcher {

    static final int MOST_AHEAD_PER_THREAD = 19;

    private static final Duration JUST_DUE = Duration.ofSeconds(1);
    private static final Comparator<ClaimLane> LEAST_SERVED =
            Comparator.<ClaimLane>comparingInt(lane -> lane.running).thenComparingLong(lane -> lane.lastTurn);

    private final List<ClaimLane> lanes = new ArrayList<>();
    private final Map<String, List<ClaimLane>> lanesByName = new HashMap<>();
    private final Capacity capacity;
    private final Predicate<ClaimLane> transactional;

    // Guarded by this.
    private int held;
    private long turns;
    private @Nullable ClaimLane claiming;

    Dispatcher(Collection<List<String>> methods, Capacity capacity, Predicate<String> transactional) {
        for (List<String> names : methods) {
            List<ClaimLane> both = List.of(new ClaimLane(names, false), new ClaimLane(names, true));
            lanes.addAll(both);
            names.forEach(name -> lanesByName.put(name, both));
        }
        this.capacity = capacity;
        this.transactional = lane -> transactional.test(lane.names.get(0));
    }

    Set<String> names() {
        return lanesByName.keySet();
    }

    synchronized void expect(ClaimLane.Due due) {
        List<ClaimLane> both = Objects.requireNonNull(lanesByName.get(due.name()));
        both.get(0).failedSinceClaim |= due.retry();
        expect(both.get(due.retry() ? 1 : 0), due.at(), due.at());
    }

    synchronized void expect(ClaimLane lane, Instant due, Instant claimAt) {
        lane.earliest = due.isBefore(lane.earliest) ? due : lane.earliest;
        lane.claimAt = claimAt.isBefore(lane.claimAt) ? claimAt : lane.claimAt;
    }

    /** Leaves out a lane that is due and has no room. Ask again when a run has ended. */
    synchronized Instant nextClaim(Instant now, long nowNanos) {
        Instant next = Instant.MAX;
        for (ClaimLane lane : lanes) {
            if (lane.claimAt.isBefore(next) && (lane.claimAt.isAfter(now) || room(lane, nowNanos) > 0)) {
                next = lane.claimAt;
            }
        }
        return next;
    }

    /** Returns the claim to make now, if any. Its lane then expects nothing until it is told again. */
    synchronized @Nullable Request request(Instant now, long nowNanos) {
        ClaimLane lane = leastServed(each -> !each.claimAt.isAfter(now) && room(each, nowNanos) > 0);
        if (lane == null) {
            return null;
        }
        // In a backlog whose runs fail, the timers that have just fallen due go first, since they may be healthy.
        Instant justDue = lane.lastClaim.minus(JUST_DUE);
        boolean overtake = lane.failedSinceClaim && justDue.isAfter(lane.earliest);
        List<Instant> from = overtake ? List.of(justDue, lane.earliest) : List.of(lane.earliest);
        Request request = new Request(lane, lane.earliest, from, now, room(lane, nowNanos));
        lane.earliest = Instant.MAX;
        lane.claimAt = Instant.MAX;
        lane.lastClaim = now;
        lane.failedSinceClaim = false;
        return request;
    }

    synchronized void claimed(Request request, int count, long nowNanos) {
        held += count;
        claiming = request.lane();
        request.lane().claimed(count == request.limit(), nowNanos);
        if (count == request.limit()) {
            expect(request.lane(), request.earliest(), request.earliest());
        }
    }

    /** Takes a run of the latest claim. db-scheduler hands over all of them before it claims again. */
    synchronized void add(Runnable run) {
        Objects.requireNonNull(claiming).waiting.add(run);
    }

    /** Returns a run that may start now, if any. Call {@link #ended} after it. */
    synchronized @Nullable Run start() {
        ClaimLane lane = leastServed(each -> !each.waiting.isEmpty() && startable(each) > 0);
        if (lane == null) {
            return null;
        }
        lane.running++;
        return new Run(lane, lane.waiting.remove());
    }

    synchronized void ended(Run run, long nowNanos) {
        held--;
        run.lane().ended(nowNanos);
    }

    synchronized List<Runnable> removeWaiting() {
        List<Runnable> removed =
                lanes.stream().flatMap(lane -> lane.waiting.stream()).toList();
        lanes.forEach(lane -> lane.waiting.clear());
        held -= removed.size();
        return removed;
    }

    synchronized boolean holdsClaims() {
        return held > 0;
    }

    private @Nullable ClaimLane leastServed(Predicate<ClaimLane> eligible) {
        ClaimLane lane = lanes.stream().filter(eligible).min(LEAST_SERVED).orElse(null);
        if (lane != null) {
            lane.lastTurn = ++turns;
        }
        return lane;
    }

    private int room(ClaimLane lane, long nowNanos) {
        int ahead = Math.min(capacity.ahead(), lane.pace(nowNanos));
        int unfilled = startable(lane) - lane.waiting.size();
        if (unfilled + ahead / 4 > 0) {
            return unfilled + ahead; // few large claims cost less than many small ones, so most of the queue has gone
        }
        // A lane that claims ahead refills each thread at once, so another must queue to get a turn.
        return lane.waiting.isEmpty()
                        && lanes.stream().anyMatch(other -> !other.waiting.isEmpty() && other.pace(nowNanos) > 0)
                ? 1
                : 0;
    }

    private int startable(ClaimLane lane) {
        int running = 0;
        int inTransactions = 0;
        int idleOthers = 0;
        for (ClaimLane each : lanes) {
            running += each.running;
            inTransactions += each.running > 0 && transactional.test(each) ? each.running : 0;
            idleOthers += each.running == 0 && !each.retries && !each.equals(lane) ? 1 : 0;
        }
        int threads = share(lane, capacity.threads(), running, idleOthers);
        return transactional.test(lane)
                ? Math.min(threads, share(lane, capacity.transactions(), inTransactions, idleOthers))
                : threads;
    }

    /** One place is kept for each idle method, up to a quarter of all. Only a lane that runs nothing may take one. */
    private static int share(ClaimLane lane, int places, int taken, int idleOthers) {
        int free = places - taken;
        int kept = Math.min(idleOthers, (places - 1) / 4 + 1);
        return Math.max(free - kept, lane.running == 0 && free > 0 ? 1 : 0);
    }

    /** How many runs there may be at once, how many of them in a transaction, and how many a lane may claim ahead. */
    record Capacity(int threads, int transactions, int ahead) {}

    /** @param from the due times from which to claim, in turn, until the limit is reached */
    record Request(ClaimLane lane, Instant earliest, List<Instant> from, Instant now, int limit) {}

    record Run(ClaimLane lane, Runnable work) {}
}
