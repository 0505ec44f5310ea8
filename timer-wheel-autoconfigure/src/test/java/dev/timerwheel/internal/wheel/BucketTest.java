package dev.timerwheel.internal.wheel;

import static dev.timerwheel.internal.wheel.Chunk.CAPACITY;
import static dev.timerwheel.internal.wheel.Chunk.SPARSE;
import static dev.timerwheel.internal.wheel.Entry.drain;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However nodes leave a slot, the rest keep their order and hold little memory. */
class BucketTest {

    private static final long TICK = 10;

    private final Wheel wheel = new CascadingWheel();
    private final Bucket bucket = wheel.bucketFor(TICK, Wheel.OUTSIDE);
    private final List<Entry> present = new ArrayList<>();

    @Test
    void nodesThatComeAndGoAloneLeaveOneChunk() {
        for (int i = 0; i < 5 * CAPACITY; i++) {
            remove(add());
        }

        assertThat(chunkSizes()).containsExactly(0);
        assertThat(wheel.nextSlot()).isNull();
    }

    @Test
    void nodesThatLeaveInTheirOrderTakeTheirChunksAlong() {
        add(3 * CAPACITY);

        List.copyOf(present.subList(0, 2 * CAPACITY)).forEach(this::remove);

        assertThat(chunkSizes()).containsExactly(CAPACITY);
    }

    @Test
    void fewThatStayAmongManyThatLeaveAtOnceShareAChunk() {
        for (int i = 0; i < SPARSE * CAPACITY; i++) {
            Entry entry = add();
            if (i % CAPACITY != 0) {
                remove(entry);
            }
        }

        assertThat(chunkSizes()).containsExactly(SPARSE);
        assertThat(drain(wheel, TICK)).containsExactlyElementsOf(present);
    }

    @Test
    void sparseChunkJoinsTheOneBeforeItIfTheyFitExactly() {
        add(3 * CAPACITY);
        List<Entry> all = List.copyOf(present);
        all.subList(0, SPARSE).forEach(this::remove);

        all.subList(CAPACITY, 2 * CAPACITY - SPARSE).forEach(this::remove);

        assertThat(chunkSizes()).containsExactly(CAPACITY, CAPACITY);
        assertThat(drain(wheel, TICK)).containsExactlyElementsOf(present);
    }

    @Test
    void sparseChunkTakesInTheLastOneAndThenTheNewNodes() {
        add(CAPACITY + 1);

        List.copyOf(present.subList(0, CAPACITY - SPARSE)).forEach(this::remove);
        add();

        assertThat(chunkSizes()).containsExactly(SPARSE + 2);
        assertThat(drain(wheel, TICK)).containsExactlyElementsOf(present);
    }

    @Test
    void nodesThatAreMovedAwayLeaveNoChunkBehind() {
        add(2 * CAPACITY + 1);

        present.subList(0, 2 * CAPACITY).forEach(entry -> wheel.move(entry, TICK - 1, 0));

        assertThat(chunkSizes()).containsExactly(1);
    }

    @Test
    void drainedChunkKeepsNoOtherReachable() {
        add(3 * CAPACITY);
        Chunk first = present.get(0).chunk;

        drain(wheel, TICK);

        assertThat(first.next).isNull();
        assertThat(chunkSizes()).containsExactly(0);
    }

    @Test
    void packingKeepsAPostponedDeadline() {
        add(CAPACITY);
        Entry postponed = present.get(CAPACITY - 1);
        postponed.postpone(TICK + 1);
        List.copyOf(present.subList(0, CAPACITY - 1)).forEach(this::remove);

        Entry later = add();

        assertThat(postponed.chunk).isSameAs(later.chunk);
        assertThat(drain(wheel, TICK)).containsExactly(later);
        assertThat(drain(wheel, TICK + 1)).containsExactly(postponed);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void randomLeaversNeverLeaveTwoSparseChunksInARow(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        add(40 * CAPACITY);

        while (present.size() > SPARSE) {
            if (random.nextInt(4) == 0) {
                add();
            } else {
                remove(present.get(random.nextInt(present.size())));
            }
            List<Integer> sizes = chunkSizes();
            boolean sparsePair = IntStream.range(1, sizes.size() - 1)
                    .anyMatch(i -> sizes.get(i - 1) <= SPARSE && sizes.get(i) <= SPARSE);
            assertThat(sparsePair).isFalse();
        }

        assertThat(drain(wheel, TICK)).containsExactlyElementsOf(present);
    }

    private Entry add() {
        Entry entry = Entry.add(wheel, 0, TICK);
        present.add(entry);
        return entry;
    }

    private void add(int count) {
        IntStream.range(0, count).forEach(i -> add());
    }

    private void remove(Entry entry) {
        Wheel.remove(entry, Entry.REMOVED);
        present.remove(entry);
    }

    private List<Integer> chunkSizes() {
        return Stream.iterate(bucket.head, Objects::nonNull, chunk -> chunk.next)
                .map(chunk -> chunk.size)
                .toList();
    }
}
