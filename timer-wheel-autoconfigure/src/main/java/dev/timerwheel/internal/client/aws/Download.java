package dev.timerwheel.internal.client.aws;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.WaitingInputStream;
import java.io.IOException;
import java.io.InputStream;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.http.AbortableInputStream;

/** Guards a body that is read after its operation has returned, when the SDK's timer has ended. */
record Download<R, T>(ResponseTransformer<R, T> own) implements ResponseTransformer<R, T> {

    @Override
    public T transform(R response, AbortableInputStream body) throws Exception {
        Wait wait = Deadline.waitFor("aws").onExpiry(body::abort);
        wait.end();
        InputStream guarded = new WaitingInputStream(body, wait) {
            /** Closing reads the rest of the body, so it needs the stop too. */
            @Override
            public void close() throws IOException {
                try (wait) {
                    super.close();
                }
            }
        };
        return own.transform(response, AbortableInputStream.create(guarded, body));
    }

    @Override
    public boolean needsConnectionLeftOpen() {
        return true;
    }

    @Override
    public String name() {
        return own.name();
    }
}
