package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import org.apache.hc.core5.concurrent.Cancellable;
import org.eclipse.jetty.client.Request;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpResponse;
import reactor.netty.Connection;

/** How each library under Spring's request factories is stopped. Each is known by name, since most are absent. */
@SuppressWarnings("FutureReturnValueIgnored") // a hook must not wait
enum Transport {
    JDK("Jdk", true, null) {
        @Override
        Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
            return response.getBody()::close;
        }
    },

    /** The cancel ends every wait but the sleep before a retry. */
    APACHE("HttpComponents", true, SpringField.APACHE_REQUEST) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            Cancellable own = SpringField.APACHE_REQUEST.read(request, Cancellable.class);
            return own == null ? NOTHING : own::cancel;
        }
    },

    JETTY("Jetty", false, SpringField.JETTY_REQUEST) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            Request own = SpringField.JETTY_REQUEST.read(request, Request.class);
            return own == null ? NOTHING : () -> own.abort(new InterruptedIOException("The deadline has passed"));
        }
    },

    REACTOR("Reactor", true, SpringField.REACTOR_CONNECTION) {
        @Override
        Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
            InputStream body = response.getBody();
            Connection connection = SpringField.REACTOR_CONNECTION.read(response, Connection.class);
            if (connection == null) {
                return body::close;
            }
            // The body subscribes on the event loop, and cannot be closed before that.
            return () -> connection.channel().eventLoop().submit(() -> {
                body.close();
                return null;
            });
        }
    },

    SIMPLE("Simple", false, SpringField.SIMPLE_CONNECTION) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            HttpURLConnection connection = SpringField.SIMPLE_CONNECTION.read(request, HttpURLConnection.class);
            if (connection == null) {
                return NOTHING;
            }
            // Disconnecting misses a connection that is being made, and a read of the body.
            int left = (int) Math.min(deadline.remaining().toMillis() + 1, Integer.MAX_VALUE);
            int connect = connection.getConnectTimeout();
            int read = connection.getReadTimeout();
            connection.setConnectTimeout(connect == 0 ? left : Math.min(connect, left));
            connection.setReadTimeout(read == 0 ? left : Math.min(read, left));
            return connection::disconnect;
        }

        @Override
        Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
            // After an upload, Spring returns before there is an answer.
            response.getStatusCode();
            // From here on, disconnecting would wait for the reader, and so hold up the hooks of other calls.
            return NOTHING;
        }
    },

    UNKNOWN("", false, null);

    private static final String SPRINGS = "org.springframework.http.client.";
    private static final String BOOTS = "org.springframework.boot.http.client.";

    private static final Abort NOTHING = () -> {};

    private static final ClassValue<Transport> BY_CLASS = new ClassValue<>() {
        @Override
        protected Transport computeValue(Class<?> type) {
            for (Transport transport : values()) {
                if (transport != UNKNOWN
                        && (type.getName().startsWith(SPRINGS + transport.stem)
                                || type.getName().equals(BOOTS + transport.stem + "FactoryBuilder"))) {
                    return transport;
                }
            }
            Class<?> parent = type.getSuperclass();
            return parent == null ? UNKNOWN : get(parent);
        }
    };

    /** Whether some wait before the answer's headers ends only on an interrupt. */
    final boolean needsInterrupt;

    private final String stem;
    private final @Nullable SpringField field;

    Transport(String library, boolean needsInterrupt, @Nullable SpringField field) {
        this.stem = library + "ClientHttpRequest";
        this.field = field;
        this.needsInterrupt = needsInterrupt;
    }

    /** Returns the transport of a request, of a request factory, or of Boot's builder of factories. */
    static Transport of(Object requestOrFactory) {
        return BY_CLASS.get(requestOrFactory.getClass());
    }

    /** Returns why this version of Spring hides the library's request, or null if it does not. */
    @Nullable
    String whyHidden() {
        return field == null ? null : SpringField.shortfall(field);
    }

    /** Returns what ends Spring's request, from any thread. */
    Abort sending(Object request, Deadline deadline) {
        return NOTHING;
    }

    /** Returns what ends the response, from any thread. */
    Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
        return sending;
    }

    interface Abort {
        void run() throws IOException;
    }
}
