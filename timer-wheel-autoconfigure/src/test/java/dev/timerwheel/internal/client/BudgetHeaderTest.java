package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mock.env.MockEnvironment;

/** Which hosts are told the budget. None is contacted or looked up. */
class BudgetHeaderTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "orders",
                "ORDERS:8080",
                "order_service_1",
                "user:secret@orders",
                "localhost",
                "localhost.",
                "app.localhost",
                "printer.local",
                "orders.shop.svc",
                "orders.shop.svc.cluster.local.",
                "db.corp.INTERNAL",
                "127.0.0.1:80",
                "10.1.2.3",
                "172.16.0.1",
                "172.31.255.255",
                "192.168.0.1",
                "[::1]:8080",
                "[fd12::1]",
                "[fe80::1]",
                "[::ffff:10.0.0.1]"
            })
    void hostThatCannotBePublicIsTold(String authority) {
        assertThat(valueFor(authority, "")).hasValue("750");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "api.example.com",
                "my_api.example.com",
                "ai.",
                "internal.example.com",
                "example.notlocal",
                "localhost.example.com",
                "10.0.0.1.example.com",
                "orders@example.com",
                "example.com/@orders",
                "example.com?next=x.local",
                "example.com#.local",
                "203.0.113.1",
                "172.32.0.1",
                "010.0.0.1",
                "10.0.0.256",
                "3405803777",
                "0xcb007101",
                "[2001:db8::1]",
                "[::ffff:203.0.113.1]",
                "[nonsense]"
            })
    void anyOtherIsNot(String authority) {
        assertThat(valueFor(authority, "")).isEmpty();
        assertThat(valueFor(authority, "*")).hasValue("750");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            *.acme.com                  | eu.api.acme.com:8443 | true
            *.acme.com                  | api.acme.com.        | true
            ' other.com , *.ACME.com ,' | API.acme.com         | true
            100.64.*                    | 100.64.3.4           | true
            [2001:db8::1]               | [2001:DB8::1]:80     | true
            *.acme.com                  | orders               | true
            *.acme.com                  | notacme.com          | false
            *.acme.com                  | api.acme.com.example | false
            acme.com                    | api.acme.com         | false
            """)
    void patternsAddHosts(String sendTo, String authority, boolean told) {
        assertThat(valueFor(authority, sendTo).isPresent()).isEqualTo(told);
    }

    @ParameterizedTest
    @ValueSource(strings = {"https://api.acme.com", "api.acme.com:443", ".acme.com", "10.0.0.0/8", "a.com b.com"})
    void whatCouldNeverMatchIsRefused(String sendTo) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> valueFor("orders", sendTo))
                .withMessageContainingAll("timer-wheel.web.send-to", "'" + sendTo + "'");
    }

    private static Optional<String> valueFor(String authority, String sendTo) {
        return BudgetHeader.of(new MockEnvironment().withProperty("timer-wheel.web.send-to", sendTo))
                .valueFor("https://" + authority + "/path", Duration.ofMillis(750), List.of());
    }
}
