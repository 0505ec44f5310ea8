package dev.timerwheel.docs.testing;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/** The application that the first example of docs/testing.md tests. */
@SpringBootConfiguration(proxyBeanMethods = false)
@ImportAutoConfiguration(TimerWheelAutoConfiguration.class)
@Import(Quotes.class)
class QuotesApplication {}
