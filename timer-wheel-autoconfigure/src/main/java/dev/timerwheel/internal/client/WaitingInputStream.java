package dev.timerwheel.internal.client;

import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** The body of an answer, whose every read is a call of the wait that asked for it. */
public class WaitingInputStream extends FilterInputStream {

    private final Wait wait;

    public WaitingInputStream(InputStream body, Wait wait) {
        super(body);
        this.wait = wait;
    }

    @Override
    public int read() throws IOException {
        return await(() -> in.read());
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        return await(() -> in.read(buffer, offset, length));
    }

    @Override
    public long skip(long count) throws IOException {
        return await(() -> in.skip(count));
    }

    private <T> T await(TimedCall<T, IOException> read) throws IOException {
        T result = wait.call(read);
        // Some clients report a body that was cut as one that has ended.
        if (wait.wasStopped()) {
            wait.check();
        }
        return result;
    }
}
