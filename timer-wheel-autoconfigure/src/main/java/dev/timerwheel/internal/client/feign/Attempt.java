package dev.timerwheel.internal.client.feign;

import dev.timerwheel.Deadline;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request under a deadline. It keeps the hooks that abort the request until its body is closed. */
final class Attempt {

    static final String WAIT = "feign";

    // Feign's client calls the one beneath it on the same thread, and has no argument that could carry this.
    private static final ThreadLocal<@Nullable Attempt> SENDING = new ThreadLocal<>();

    final Deadline deadline;

    // Filled by the sending thread, before there is a response.
    private final List<Deadline.Registration> hooks = new ArrayList<>();
    private @Nullable HttpURLConnection connection;
    private Deadline.Registration disconnect = () -> {};

    private volatile boolean cut;

    Attempt(Deadline deadline) {
        this.deadline = deadline;
        abortWith(() -> cut = true);
    }

    /** Returns the attempt that this thread is sending under its current deadline, if there is one. */
    static @Nullable Attempt sending() {
        Attempt attempt = SENDING.get();
        return attempt != null && attempt.deadline.equals(Deadline.current().orElse(null)) ? attempt : null;
    }

    void abortWith(AutoCloseable abort) {
        hooks.add(deadline.onExpiry(abort));
    }

    /** Only until the headers are in: later, disconnecting would wait for the reader, and hold up other hooks. */
    void watch(HttpURLConnection opened) {
        connection = opened;
        disconnect = deadline.onExpiry(opened::disconnect);
    }

    Response send(Client client, Request request, Request.Options options) throws IOException {
        Attempt around = SENDING.get();
        SENDING.set(this);
        try {
            Response response = client.execute(request, options);
            Response.Body body = response.body();
            if (body == null || body.isRepeatable()) {
                release();
                return response;
            }
            return response.toBuilder().body(new Body(body), body.length()).build();
        } catch (IOException | RuntimeException e) {
            release();
            // Feign would take an IOException for a reason to retry.
            deadline.check(e);
            throw e;
        } finally {
            disconnect.close();
            SENDING.set(around);
        }
    }

    private void release() {
        hooks.forEach(Deadline.Registration::close);
    }

    /** Fails once the deadline has cut it, and not by the clock: it may be read long after its call has returned. */
    private final class Body extends FilterInputStream {

        private final Response.Body body;
        private boolean ended;

        Body(Response.Body body) throws IOException {
            super(body.asInputStream());
            this.body = body;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            Deadline.Registration wait = Deadline.blockedOn(WAIT);
            try (wait) {
                int count = cut ? -1 : in.read(buffer, offset, length);
                if (cut) {
                    throw new InterruptedIOException("The deadline has passed");
                }
                ended = count < 0;
                return count;
            }
        }

        @Override
        public void close() throws IOException {
            // Closing may read the rest of the body, so it needs the hooks too.
            try (body) {
                if (connection != null && !ended && (cut || deadline.isExpired())) {
                    connection.disconnect();
                }
            } finally {
                release();
            }
        }
    }
}
