package dev.timerwheel.docs.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.BDDMockito.given;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest
@Import(VirtualTime.class)
class QuotesTest {

    @Autowired
    VirtualTime time;

    @Autowired
    Quotes quotes;

    @MockitoBean
    Market market;

    @Test
    void aSlowMarketTimesOut() {
        given(market.price("ACME")).willAnswer(call -> {
            time.advance(Duration.ofMillis(250));
            return 42;
        });

        assertThatThrownBy(() -> quotes.quote("ACME")).isInstanceOf(WheelTimeoutException.class);
    }
}
