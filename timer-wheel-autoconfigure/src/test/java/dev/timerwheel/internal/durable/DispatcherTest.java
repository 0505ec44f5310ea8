package dev.timerwheel.internal.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DispatcherTest {

    private static final long MILLI = 1_000_000;
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    private final List<Dispatcher.Run> running = new ArrayList<>();

    private Dispatcher dispatcher = dispatcher(10, "a");

    @Test
    void claimsOneForEachFreeThreadWhileMethodsAreSlow() {
        backlog("a", false);
        assertThat(claimAll(0)).isEqualTo(10);
        assertThat(dispatcher.nextClaim(NOW, MILLI)).isEqualTo(Instant.MAX);
        dispatcher.ended(running.remove(0), 1000 * MILLI);
        assertThat(claimAll(1200 * MILLI)).isOne();
    }

    @Test
    void claimsAheadInABacklogOfQuickMethodsUpToALimit() {
        backlog("a", false);
        assertThat(IntStream.range(0, 7).map(round -> runAll(round * MILLI)))
                .containsExactly(10, 20, 40, 80, 160, 200, 200);
        assertThat(claimAll(200 * MILLI)).isEqualTo(10);
    }

    @Test
    void aNewBacklogDoesNotInheritThePaceOfTheLast() {
        backlog("a", false);
        runAll(0);
        dispatcher.claimed(dispatcher.request(NOW, MILLI), 0, MILLI);
        assertThat(dispatcher.request(NOW, MILLI)).isNull();
        backlog("a", false);
        assertThat(claimAll(MILLI)).isEqualTo(10);
    }

    @Test
    void eachOfSeveralBacklogsStartsAtOnceAndSoonHasAnEqualShare() {
        dispatcher = dispatcher(10, "a", "b", "c");
        backlog("a", false);
        assertThat(claimAll(0)).isEqualTo(8);
        backlog("b", false);
        assertThat(claimAll(0)).isOne();
        for (long second = 1; second < 30; second++) {
            dispatcher.ended(running.remove(0), second * 1000 * MILLI);
            claimAll((second * 1000 + 500) * MILLI);
        }
        assertThat(List.of(running("a"), running("b"))).containsExactlyInAnyOrder(4L, 5L);
        backlog("c", false);
        assertThat(claimAll(60_000 * MILLI)).isOne();
    }

    @Test
    void runsThatWereClaimedAheadAndTurnOutSlowLeaveOtherNamesTheirThread() {
        dispatcher = dispatcher(10, "a", "b");
        backlog("a", false);
        IntStream.range(0, 4).forEach(round -> runAll(round * MILLI));
        assertThat(claimAll(5 * MILLI)).isGreaterThan(100);
        backlog("b", false);
        claimAll(1000 * MILLI);
        assertThat(List.of(running("a"), running("b"))).containsExactly(9L, 1L);
    }

    @Test
    void aSingleThreadAlternatesBetweenBacklogs() {
        dispatcher = dispatcher(1, "a", "b");
        backlog("a", false);
        IntStream.range(0, 4).forEach(round -> runAll(round * MILLI));
        claimAll(5 * MILLI);
        backlog("b", false);
        claimAll(5 * MILLI);
        List<String> started = new ArrayList<>();
        while (started.size() < 2) {
            dispatcher.ended(running.remove(0), 5 * MILLI);
            startAll();
            started.addAll(running.get(0).lane().names);
        }
        assertThat(started).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void retriesLeaveAThreadForFirstRunsOfTheirOwnName() {
        backlog("a", true);
        assertThat(claimAll(0)).isEqualTo(9);
        backlog("a", false);
        assertThat(claimAll(0)).isOne();
    }

    @Test
    void transactionsShareFewerPlacesAndLeaveTheOtherThreadsToTheRest() {
        dispatcher = dispatcher(10, "tx1", "tx2", "a");
        backlog("tx1", false);
        assertThat(claimAll(0)).isEqualTo(3);
        backlog("tx2", false);
        assertThat(claimAll(0)).isOne();
        backlog("a", false);
        assertThat(claimAll(0)).isEqualTo(6);
    }

    @Test
    void whatHasJustFallenDueOvertakesABacklogOnlyIfThatFails() {
        backlog("a", false);
        runAll(0);
        Dispatcher.Request healthy = dispatcher.request(NOW, MILLI);
        assertThat(healthy.from()).containsExactly(Instant.EPOCH);
        dispatcher.claimed(healthy, healthy.limit(), MILLI);
        dispatcher.expect(new ClaimLane.Due("a", true, NOW.plusSeconds(1)));
        assertThat(dispatcher.request(NOW, MILLI).from()).containsExactly(NOW.minusSeconds(1), Instant.EPOCH);
    }

    private static Dispatcher dispatcher(int threads, String... names) {
        return new Dispatcher(
                Stream.of(names).map(List::of).toList(),
                new Dispatcher.Capacity(threads, 4, threads * Dispatcher.MOST_AHEAD_PER_THREAD),
                name -> name.startsWith("tx"));
    }

    private void backlog(String name, boolean retries) {
        dispatcher.expect(new ClaimLane.Due(name, retries, Instant.EPOCH));
    }

    private long running(String name) {
        return running.stream().filter(run -> run.lane().names.contains(name)).count();
    }

    /** Makes the next claim, which gets all that it asks for. */
    private int claimAll(long nowNanos) {
        Dispatcher.Request request = dispatcher.request(NOW, nowNanos);
        dispatcher.claimed(request, request.limit(), nowNanos);
        IntStream.range(0, request.limit()).forEach(run -> dispatcher.add(() -> {}));
        startAll();
        return request.limit();
    }

    private int runAll(long nowNanos) {
        int claimed = claimAll(nowNanos);
        while (!running.isEmpty()) {
            dispatcher.ended(running.remove(0), nowNanos);
            startAll();
        }
        return claimed;
    }

    private void startAll() {
        Stream.generate(dispatcher::start).takeWhile(Objects::nonNull).forEach(running::add);
    }
}
