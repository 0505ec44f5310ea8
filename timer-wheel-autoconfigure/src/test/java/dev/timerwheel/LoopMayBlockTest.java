package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.WheelInternals;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LoopMayBlockTest {

    @AutoClose
    private final TimerWheel wheel = TimerWheel.builder().loops(1).build();

    private final TimerTemplate timers = new TimerTemplate(wheel);

    @Test
    void aLoopGivesNoticeOnlyBeforeItEntersAUsersCode() throws Exception {
        List<String> notices = new CopyOnWriteArrayList<>();
        WheelInternals.of(wheel)
                .onLoopMayBlock(() -> notices.add(Thread.currentThread().getName()));

        timers.after(ZERO).get(30, SECONDS);
        assertThat(notices).isEmpty();

        timers.withExecutor(Runnable::run).after(ZERO).get(30, SECONDS);
        assertThat(notices).containsExactly("timer-wheel-0");
    }

    @Test
    void aListenerThatThrowsCostsNoTimer() throws Exception {
        WheelInternals.of(wheel).onLoopMayBlock(() -> {
            throw new IllegalStateException("broken listener");
        });

        timers.withExecutor(Runnable::run).after(ZERO).get(30, SECONDS);

        assertThat(WheelInternals.of(wheel).loop(0).dead()).isFalse();
    }
}
