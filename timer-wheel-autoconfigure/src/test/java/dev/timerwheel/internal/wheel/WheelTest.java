package dev.timerwheel.internal.wheel;

import static dev.timerwheel.internal.wheel.Entry.add;
import static dev.timerwheel.internal.wheel.Entry.drain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.wheel.Wheel.Level;
import dev.timerwheel.internal.wheel.Wheel.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What both wheels promise. The deadlines here lie on coarse buckets, so that the two agree. */
class WheelTest {

    static Stream<Wheel> wheels() {
        return Stream.of(new CascadingWheel(), new CoarseWheel(tick -> tick));
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void emptyWheelHasNoWorkAndFollowsTheTime(Wheel wheel) {
        assertThat(wheel.nextWorkTick()).isEqualTo(Wheel.NEVER);
        assertThat(wheel.nextSlot()).isNull();
        assertThat(wheel.drainDue(500, 10, (node, tick) -> {})).isZero();
        assertThat(wheel.elapsedTick()).isEqualTo(500);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void deadlineAtOrBeforeWheelTimeIsDueAtOnceAndDisturbsNoNeighbour(Wheel wheel) {
        Entry neighbour = add(wheel, 1024, 1040);
        Entry past = new Entry();

        assertThat(wheel.add(past, 16, 1024)).isEqualTo(1024);
        Entry present = add(wheel, 1024, 1024);

        assertThat(wheel.nextWorkTick()).isEqualTo(1024);
        assertThat(wheel.nextSlot()).isEqualTo(new Slot(1024, 0, 0));
        assertThat(wheel.levels().get(0).nodes()).isEqualTo(3);
        assertThat(wheel.state()).isEqualTo(new Wheel.State(3, 1024, wheel.nextSlot(), wheel.levels()));
        assertThat(drain(wheel, 1024)).containsExactly(past, present);
        assertThat(drain(wheel, 1040)).containsExactly(neighbour);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void nodesOfOneTickExpireInTheOrderOfTheirArrival(Wheel wheel) {
        List<Entry> entries =
                IntStream.range(0, 5).mapToObj(i -> add(wheel, 0, 5120)).toList();
        Wheel.remove(entries.get(0), Entry.REMOVED);
        Wheel.remove(entries.get(2), Entry.REMOVED);
        Wheel.remove(entries.get(4), Entry.REMOVED);
        Entry last = add(wheel, 0, 5120);

        assertThat(drain(wheel, 5120)).containsExactly(entries.get(1), entries.get(3), last);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void removedNodeKeepsNothingReachable(Wheel wheel) {
        add(wheel, 0, 32);
        Entry removed = add(wheel, 0, 32);

        Wheel.remove(removed, Entry.REMOVED);

        assertThat(removed.chunk).isNull();
        assertThat(removed.deadlineTick()).isEqualTo(Entry.REMOVED);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void drainingStopsAtItsBudgetAndResumes(Wheel wheel) {
        IntStream.range(0, 10).forEach(i -> add(wheel, 0, 32));
        List<Long> ticks = new ArrayList<>();

        assertThat(wheel.drainDue(100, 4, (node, tick) -> ticks.add(tick))).isEqualTo(4);

        assertThat(ticks).containsExactly(32L, 32L, 32L, 32L);
        assertThat(wheel.nextWorkTick()).isEqualTo(32);
        assertThat(wheel.levels().get(0))
                .extracting(Level::nodes, Level::occupied)
                .containsExactly(6, 0L);
        assertThat(wheel.drainDue(100, 7, (node, tick) -> ticks.add(tick))).isEqualTo(6);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void wheelTimeWaitsAtASlotThatIsBeingDrained(Wheel wheel) {
        add(wheel, 0, 32);
        add(wheel, 0, 32);
        wheel.drainDue(40, 1, (node, tick) -> {});

        add(wheel, 900, 960);

        assertThat(wheel.elapsedTick()).isEqualTo(32);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void wheelTimeStopsShortOfAnOverdueSlot(Wheel wheel) {
        add(wheel, 0, 32);

        add(wheel, 900, 960);

        assertThat(wheel.elapsedTick()).isEqualTo(31);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void lateDrainShiftsNoLaterTimer(Wheel wheel) {
        Entry early = add(wheel, 0, 48);
        Entry later = add(wheel, 0, 608);

        assertThat(drain(wheel, 500)).containsExactly(early);
        assertThat(drain(wheel, 607)).isEmpty();
        assertThat(drain(wheel, 608)).containsExactly(later);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void nodesThatAddThemselvesAgainAtOnceStarveNoOther(Wheel wheel) {
        IntStream.range(0, 8).forEach(i -> add(wheel, 0, 0));
        Entry patient = add(wheel, 0, 32);

        for (int turn = 0; turn < 4; turn++) {
            List<Node> due = new ArrayList<>();
            wheel.drainDue(48, 4, (node, tick) -> due.add(node));
            due.forEach(node -> add(wheel, 48, 48));
        }

        assertThat(patient.deadlineTick()).isEqualTo(Node.EXPIRED);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void postponedNodeIsFiledAgainAndNeverMovesEarlier(Wheel wheel) {
        Entry entry = add(wheel, 0, 0);

        assertThat(entry.postpone(0)).isTrue();
        assertThat(entry.postpone(960)).isTrue();
        assertThat(entry.postpone(959)).isFalse();

        assertThat(drain(wheel, 959)).isEmpty();
        assertThat(drain(wheel, 960)).containsExactly(entry);
        assertThat(entry.postpone(2000)).isFalse();
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void movedNodeTakesItsNewDeadlineAndGoesBehindThoseThatHaveIt(Wheel wheel) {
        Entry moved = add(wheel, 0, 960);
        Entry resident = add(wheel, 0, 32);

        assertThat(wheel.move(moved, 32, 0)).isEqualTo(32);

        assertThat(drain(wheel, 32)).containsExactly(resident, moved);
        assertThat(wheel.nextSlot()).isNull();
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void onlyNodesOfTheExpectedSlotTakeTheQuickWay(Wheel wheel) {
        Entry first = add(wheel, 0, 32);
        Entry second = new Entry();
        assertThat(wheel.addIfExpected(second, 32)).isFalse();

        wheel.expectMoreLike(first);

        assertThat(wheel.addIfExpected(second, 31)).isFalse();
        assertThat(wheel.addIfExpected(second, 33)).isFalse();
        assertThat(wheel.addIfExpected(second, 32)).isTrue();
        assertThat(drain(wheel, 32)).containsExactly(first, second);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void expectationEndsWithADrainOrAsTimeMovesAndNeverCoversOverdueNodes(Wheel wheel) {
        Entry first = add(wheel, 0, 32);

        wheel.expectMoreLike(first);
        drain(wheel, 0);
        assertThat(wheel.addIfExpected(new Entry(), 32)).isFalse();

        wheel.expectMoreLike(first);
        add(wheel, 1, 960);
        assertThat(wheel.addIfExpected(new Entry(), 32)).isFalse();

        wheel.expectMoreLike(add(wheel, 1, 0));
        assertThat(wheel.addIfExpected(new Entry(), 0)).isFalse();
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void largestDeadlineNeverFiresAndDisturbsNothing(Wheel wheel) {
        Entry never = add(wheel, 5, Node.MAX_TICK);
        Entry near = add(wheel, 5, 32);

        assertThat(drain(wheel, 1L << 43)).containsExactly(near);
        assertThat(never.deadlineTick()).isEqualTo(Node.MAX_TICK);
    }

    @ParameterizedTest
    @MethodSource("wheels")
    void clearingReachesEveryNodeWhereverItIs(Wheel wheel) {
        add(wheel, 0, 32);
        Entry draining = add(wheel, 0, 32);
        Entry far = add(wheel, 0, 1L << 40);
        wheel.drainDue(32, 1, (node, tick) -> {});
        Entry overdue = add(wheel, 32, 0);
        List<Node> removed = new ArrayList<>();

        wheel.clear(Entry.REMOVED, removed::add);

        assertThat(removed).containsExactlyInAnyOrder(draining, far, overdue);
        assertThat(removed).extracting(Node::deadlineTick).containsOnly(Entry.REMOVED);
        assertThat(wheel.size()).isZero();
        assertThat(wheel.nextSlot()).isNull();
    }
}
