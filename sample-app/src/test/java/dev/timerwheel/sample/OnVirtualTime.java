package dev.timerwheel.sample;

import dev.timerwheel.VirtualTime;
import java.time.Clock;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;

/** Puts the sample's wheel and its own clock on the same virtual time. */
@Import(VirtualTime.class)
class OnVirtualTime {

    @Bean
    @Primary
    Clock virtualClock(VirtualTime time) {
        return time.clock();
    }
}
