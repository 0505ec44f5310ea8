package dev.timerwheel.client.http;

import dev.timerwheel.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import org.apache.hc.core5.concurrent.Cancellable;
import org.eclipse.jetty.client.Request;
import org.springframework.http.client.ClientHttpResponse;
import reactor.netty.Connection;

/** How each library under Spring's request factories is stopped. Each is known by name, since most are absent. */
@SuppressWarnings("FutureReturnValueIgnored") // a hook must not wait
enum Transport {
    JDK("Jdk", true) {
        @Override
        Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
            return response.getBody()::close;
        }
    },

    /** The cancel ends every wait but the sleep before a retry. */
    APACHE("HttpComponents", true) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            return ((Cancellable) SpringField.APACHE_REQUEST.of(request))::cancel;
        }
    },

    JETTY("Jetty", false) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            Request own = (Request) SpringField.JETTY_REQUEST.of(request);
            return () -> own.abort(new InterruptedIOException("The deadline has passed"));
        }
    },

    REACTOR("Reactor", true) {
        @Override
        Abort receiving(ClientHttpResponse response, Abort sending) throws IOException {
            InputStream body = response.getBody();
            Connection connection = (Connection) SpringField.REACTOR_CONNECTION.of(response);
            // The body subscribes on the event loop, and cannot be closed before that.
            return () -> connection.channel().eventLoop().submit(() -> {
                body.close();
                return null;
            });
        }
    },

    SIMPLE("Simple", false) {
        @Override
        Abort sending(Object request, Deadline deadline) {
            HttpURLConnection connection = (HttpURLConnection) SpringField.SIMPLE_CONNECTION.of(request);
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

    UNKNOWN("", false);

    private static final Abort NOTHING = () -> {};

    private static final ClassValue<Transport> BY_CLASS = new ClassValue<>() {
        @Override
        protected Transport computeValue(Class<?> type) {
            for (Transport transport : values()) {
                if (transport != UNKNOWN && type.getName().startsWith(transport.prefix)) {
                    return transport;
                }
            }
            Class<?> parent = type.getSuperclass();
            return parent == null ? UNKNOWN : get(parent);
        }
    };

    /** Whether some wait before the answer's headers ends only on an interrupt. */
    final boolean needsInterrupt;

    private final String prefix;

    Transport(String library, boolean needsInterrupt) {
        this.prefix = "org.springframework.http.client." + library + "ClientHttpRequest";
        this.needsInterrupt = needsInterrupt;
    }

    /** Returns the transport of a request or of a request factory. */
    static Transport of(Object requestOrFactory) {
        return BY_CLASS.get(requestOrFactory.getClass());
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
