package dev.timerwheel.slices;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.durable.DurableTimers;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.data.r2dbc.DataR2dbcTest;
import org.springframework.boot.test.autoconfigure.jdbc.JdbcTest;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.test.autoconfigure.web.client.RestClientTest;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.context.ContextConfiguration;

@Tag("slow")
class OtherSlicesTest {

    @Nested
    @JdbcTest
    class Jdbc extends Slice {}

    @Nested
    @DataR2dbcTest(properties = "test.with=r2dbc")
    class DataR2dbc extends Slice {}

    @Nested
    @RestClientTest(properties = "timer-wheel.clients.enabled=true")
    class RestClient extends Slice {}

    @Nested
    @JsonTest
    class Json extends Slice {}

    @ContextConfiguration(classes = {VirtualTime.class, Reports.class})
    abstract static class Slice {

        @Test
        void durableTimersAreOnlyWhereADataSourceIs(@Autowired ApplicationContext context) {
            assertThat(context.getBeanNamesForType(DurableTimers.class)).hasSize(this instanceof Jdbc ? 1 : 0);
        }

        @Test
        void limitsHoldAndJobsRunOnVirtualTime(@Autowired Reports reports, @Autowired VirtualTime time) {
            assertThatThrownBy(() -> reports.write(() -> time.advance(ofSeconds(1))))
                    .isInstanceOf(WheelTimeoutException.class);
            time.advance(ofHours(2));
            assertThat(reports.runs()).isEqualTo(2);
        }
    }

    @EnableScheduling
    @AutoConfigurationPackage
    static class Reports {
        private final AtomicInteger runs = new AtomicInteger();

        @WheelTimeout("1s")
        void write(Runnable work) {
            work.run();
        }

        @Scheduled(cron = "0 0 * * * *")
        void hourly() {
            runs.incrementAndGet();
        }

        int runs() {
            return runs.get();
        }
    }
}
