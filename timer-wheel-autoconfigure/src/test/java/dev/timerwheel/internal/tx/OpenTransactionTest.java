package dev.timerwheel.internal.tx;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.call.ApiMembers;
import org.junit.jupiter.api.Test;

class OpenTransactionTest {

    /** As in an import that gives each row a nested transaction, and finds that all are duplicates. */
    @Test
    void callWhoseManyWritesWereAllRolledBackHasDoomedNothing() {
        VirtualTime time = new VirtualTime();
        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            OpenTransaction transaction = OpenTransaction.begin();
            Throwable timeout = catchThrowable(() -> new TimerTemplate(wheel).run(ofSeconds(1), () -> {
                for (int row = 0; row < 100_000; row++) {
                    transaction.savepoint(row);
                    transaction.noteWrite();
                    transaction.savepointRollback(row);
                }
                time.advance(ofSeconds(1));
            }));
            assertThat(ApiMembers.provenanceOf(timeout).hasDoomedTransaction()).isFalse();
        }
    }
}
