package dev.timerwheel.internal.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IntakeTest {

    private static final long MILLI = 1_000_000;

    private final Intake intake = new Intake(10, true);

    @Test
    void claimsOneForEachFreeThreadWhileMethodsAreSlow() {
        claimAll(0);
        assertThat(intake.ask(MILLI)).isZero();
        assertThat(intake.ended(1000 * MILLI)).isTrue();
        assertThat(intake.ask(1200 * MILLI)).isOne();
    }

    @Test
    void claimsAheadInABacklogOfQuickMethodsUpToALimit() {
        List<Integer> claims = new ArrayList<>();
        for (int round = 0; round < 7; round++) {
            claims.add(runAll(round * MILLI));
        }
        assertThat(claims).containsExactly(10, 20, 40, 80, 160, 200, 200);
        assertThat(intake.ask(200 * MILLI)).isEqualTo(10);
    }

    @Test
    void aNewBacklogDoesNotInheritThePaceOfTheLast() {
        runAll(0);
        intake.claimed(intake.ask(MILLI), 1, MILLI);
        assertThat(intake.hasBacklog()).isFalse();
        assertThat(intake.ended(MILLI)).isFalse();
        assertThat(claimAll(MILLI)).isEqualTo(10);
        assertThat(intake.ask(MILLI)).isZero();
    }

    private int claimAll(long nowNanos) {
        int asked = intake.ask(nowNanos);
        intake.claimed(asked, asked, nowNanos);
        return asked;
    }

    private int runAll(long nowNanos) {
        int claimed = claimAll(nowNanos);
        IntStream.range(0, claimed).forEach(run -> intake.ended(nowNanos));
        return claimed;
    }
}
