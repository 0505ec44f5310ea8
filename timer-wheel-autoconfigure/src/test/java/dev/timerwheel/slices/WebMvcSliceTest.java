package dev.timerwheel.slices;

import static java.time.Duration.ofMillis;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@WebMvcTest(properties = "timer-wheel.web.accept-header=true")
@Import(VirtualTime.class)
class WebMvcSliceTest {

    @Autowired
    MockMvc mvc;

    @Test
    void aHandlerThatReachesItsLimitAnswers503() throws Exception {
        mvc.perform(get("/checkout?millis=799")).andExpect(status().isOk());
        mvc.perform(get("/checkout?millis=800")).andExpect(status().isServiceUnavailable());
    }

    @Test
    void theCallersBudgetHolds() throws Exception {
        mvc.perform(get("/checkout?millis=200").header("X-Request-Timeout-Ms", "100"))
                .andExpect(status().isServiceUnavailable());
    }

    /** With an interface, as a generated API gives it, the controller needs a class proxy. */
    interface CheckoutApi {
        String checkout(long millis);
    }

    @RestController
    static class Checkout implements CheckoutApi {
        private final VirtualTime time;

        Checkout(VirtualTime time) {
            this.time = time;
        }

        @Override
        @GetMapping("/checkout")
        @WheelTimeout("800ms")
        public String checkout(@RequestParam long millis) {
            time.advance(ofMillis(millis));
            return "paid";
        }
    }

    @Configuration
    @Import(Checkout.class)
    static class App {}
}
