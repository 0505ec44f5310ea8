package dev.timerwheel.autoconfigure;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of the wheel itself.
 *
 * @param enabled Whether to set up the timer wheel and all that builds on it.
 * @param loops Number of event loops. Defaults to the number of processors, and at most 16.
 * @param maxPendingPerLoop Number of pending timers, or of callbacks waiting to run, past which a loop refuses new
 *     timers.
 * @param callbackThreads Most threads that run callbacks. More are started only while others are blocked. Has no effect
 *     with virtual threads.
 * @param lowresResolution How long a lowres clock reading is kept.
 * @param cleanupGrace How long a thread may go on using clients once a timeout has been thrown into it, so that its catch
 *     and finally blocks can clean up. 0 refuses all that follows the deadline.
 */
@ConfigurationProperties("timer-wheel")
record TimerWheelProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable Integer loops,
        @DefaultValue("2000000") int maxPendingPerLoop,
        @DefaultValue("256") int callbackThreads,
        @DefaultValue("150ms") Duration lowresResolution,
        @DefaultValue("2s") Duration cleanupGrace) {}
