package dev.timerwheel.slices;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;

@DataJpaTest(showSql = false, properties = "timer-wheel.clients.enabled=true")
@Import(VirtualTime.class)
@Tag("slow")
class DataJpaSliceTest {

    @Autowired
    VirtualTime time;

    @Autowired
    Sales sales;

    @Test
    void aRepositorysLimitHolds() {
        assertThat(sales.countAfter(() -> time.advance(ofMillis(749)))).isZero();
        assertThatThrownBy(() -> sales.countAfter(() -> time.advance(ofMillis(750))))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void theSwitchReachesTheTestsDatabase(@Autowired TimerTemplate timers) {
        AtomicBoolean sent = new AtomicBoolean();
        assertThatThrownBy(() -> timers.run(ofMillis(100), () -> {
                    time.advance(ofMillis(100));
                    sales.count();
                    sent.set(true);
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(sent).isFalse();
    }

    @Entity(name = "SliceSale")
    static class Sale {
        @Id
        int id;
    }

    interface Sales extends JpaRepository<Sale, Integer> {
        @WheelTimeout("750ms")
        default long countAfter(Runnable work) {
            work.run();
            return count();
        }
    }

    @Configuration
    @AutoConfigurationPackage
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class App {}
}
