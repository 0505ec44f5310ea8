package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.Attribute;
import io.netty.util.AttributeKey;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.netty.Connection;

class NettyStopTest {

    private final NettyStop stop = new NettyStop();
    private final InterleavedChannel channel = new InterleavedChannel();
    private final Connection connection = Connection.from(channel);

    @Test
    void poolMayLookAtTheConnectionInTheMiddleOfAStop() {
        stop.watch(connection);
        channel.beforeNextWrite = () -> assertThat(connection.isPersistent()).isTrue();

        stop.run();

        assertThat(channel.beforeNextWrite).as("a look that was never taken").isNull();
        assertThat(connection.isPersistent()).isFalse();
        channel.runPendingTasks();
        assertThat(channel.isOpen()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void watchingDoesNotChangeWhetherTheConnectionIsKept(boolean kept) {
        stop.watch(connection.markPersistent(kept));

        assertThat(connection.isPersistent()).isEqualTo(kept);
    }

    /** Runs another thread's step between the creation of an attribute and the write to it. */
    private static final class InterleavedChannel extends EmbeddedChannel {

        Runnable beforeNextWrite;

        @Override
        public <T> Attribute<T> attr(AttributeKey<T> key) {
            Attribute<T> attribute = super.attr(key);
            Runnable step = beforeNextWrite;
            beforeNextWrite = null;
            if (step != null) {
                step.run();
            }
            return attribute;
        }
    }
}
