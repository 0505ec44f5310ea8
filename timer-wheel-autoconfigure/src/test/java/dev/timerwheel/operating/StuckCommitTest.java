package dev.timerwheel.operating;

import static dev.timerwheel.operating.Running.entry;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.operating.Shop.Orders;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.DefaultTransactionStatus;

class StuckCommitTest {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callThatIsStuckInItsCommitShowsAsOverrunning(boolean jdbcAdapter) {
        Running.SHOP
                .withUserConfiguration(Transactions.class, SlowCommits.class)
                .withPropertyValues("timer-wheel.clients.enabled=" + jdbcAdapter)
                .run(app -> {
                    app.getBean(Orders.class).save();

                    JsonNode stuck = app.getBean(SlowCommits.class).seen.get(0);
                    assertThat(stuck.get("overrunning").intValue()).isOne();
                    assertThat(stuck.at("/oldestOverrunning/0/ageMillis").intValue())
                            .isEqualTo(5000);
                    assertThat(stuck.at("/oldestOverrunning/0/thread").textValue())
                            .isEqualTo(Thread.currentThread().getName());
                    assertThat(entry(app, "Orders.save").get("overrunning").intValue())
                            .isZero();
                    assertThat(entry(app, "Orders.save").get("timeouts").intValue())
                            .isZero();
                });
    }

    @EnableTransactionManagement
    static class Transactions {}

    /** Reads the endpoint five seconds into each commit. */
    @SuppressWarnings("serial")
    static class SlowCommits extends JdbcTransactionManager {

        final List<JsonNode> seen = new ArrayList<>();

        private final ApplicationContext app;

        SlowCommits(ApplicationContext app) {
            super(new DriverManagerDataSource("jdbc:h2:mem:"));
            this.app = app;
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            app.getBean(VirtualTime.class).advance(ofSeconds(5));
            seen.add(entry(app, "Orders.save"));
            super.doCommit(status);
        }
    }
}
