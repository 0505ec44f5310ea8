package dev.timerwheel.docs;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OffersTest {

    private final VirtualTime time = new VirtualTime();

    @AutoClose
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();

    private final TimerTemplate timers = new TimerTemplate(wheel);

    @Test
    void offerHasBothAnswers() {
        Offers offers = new Offers(timers, id -> 3, id -> 40, id -> List.of());

        assertThat(offers.offer("a")).isEqualTo(new Offers.Offer(3, 40));
        assertThat(offers.price("a")).isEqualTo(40);
    }

    @Test
    void optionalCallGivesUpAfterItsShare() {
        Offers offers = new Offers(timers, id -> 3, id -> 40, id -> {
            time.advance(ofMillis(200));
            return List.of("late");
        });

        assertThat(timers.call(ofMillis(800), () -> offers.reviewsIfQuick("a"))).isEmpty();
    }

    @Test
    void retriesEndWhenTooLittleTimeIsLeft() {
        Offers offers = new Offers(
                timers,
                id -> {
                    time.advance(ofMillis(360));
                    throw new UncheckedIOException(new IOException("reset"));
                },
                id -> 40,
                id -> List.of());

        assertThatThrownBy(() -> timers.call(ofMillis(800), () -> offers.stockWithRetries("a")))
                .isInstanceOf(UncheckedIOException.class);
        assertThat(time.elapsed()).isEqualTo(ofMillis(720));
    }
}
