package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.internal.call.Binding;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A response that is written without any deadline, and that ends its request's limits as it begins. An interrupt during a write
 * would close the client's connection, and Spring Session saves from within the write that commits.
 */
final class ShieldedResponse extends HttpServletResponseWrapper {

    private final TimedRequest request;

    // Owned by whichever thread writes the response.
    private long written;
    private @Nullable PrintWriter writer;

    ShieldedResponse(HttpServletResponse response, TimedRequest request) {
        super(response);
        this.request = request;
    }

    @Override
    public void setStatus(int status) {
        request.statusSet(status);
        super.setStatus(status);
        if (status == SC_SWITCHING_PROTOCOLS) {
            request.responseBegins(status);
        }
    }

    @Override
    public void sendError(int status) throws IOException {
        send(status, () -> super.sendError(status));
    }

    @Override
    public void sendError(int status, @Nullable String message) throws IOException {
        send(status, () -> super.sendError(status, message));
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        send(SC_FOUND, () -> super.sendRedirect(location));
    }

    // Servlet 6.1 has three more, which its wrapper would pass straight on. We compile against 6.0.

    public void sendRedirect(String location, int status) throws IOException {
        sendRedirect(location, status, true);
    }

    public void sendRedirect(String location, boolean clearBuffer) throws IOException {
        sendRedirect(location, SC_FOUND, clearBuffer);
    }

    public void sendRedirect(String location, int status, boolean clearBuffer) throws IOException {
        Method redirect =
                ClassUtils.getMethod(HttpServletResponse.class, "sendRedirect", String.class, int.class, boolean.class);
        send(status, () -> {
            try {
                redirect.invoke(getResponse(), location, status, clearBuffer);
            } catch (ReflectiveOperationException e) {
                if (e.getCause() instanceof IOException failure) {
                    throw failure;
                }
                ReflectionUtils.handleReflectionException(e);
            }
        });
    }

    @Override
    public void flushBuffer() throws IOException {
        commit(super::flushBuffer);
    }

    // A length that has been reached already commits the response.

    @Override
    public void setContentLength(int length) {
        shielded(() -> super.setContentLength(length));
    }

    @Override
    public void setContentLengthLong(long length) {
        shielded(() -> super.setContentLengthLong(length));
    }

    @Override
    public void setHeader(String name, @Nullable String value) {
        header(name, () -> super.setHeader(name, value));
    }

    @Override
    public void addHeader(String name, @Nullable String value) {
        header(name, () -> super.addHeader(name, value));
    }

    @Override
    public void setIntHeader(String name, int value) {
        header(name, () -> super.setIntHeader(name, value));
    }

    @Override
    public void addIntHeader(String name, int value) {
        header(name, () -> super.addIntHeader(name, value));
    }

    @Override
    public void reset() {
        super.reset();
        written = 0;
        writer = null;
    }

    @Override
    public void resetBuffer() {
        super.resetBuffer();
        written = 0;
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return new ShieldedOutput(super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        PrintWriter own = super.getWriter();
        if (writer == null) {
            writer = new PrintWriter(new ShieldedWriter(own)) {
                @Override
                public boolean checkError() {
                    // It flushes.
                    return super.checkError() || (!request.isWithheld() && Deadline.detached(own::checkError));
                }
            };
        }
        return writer;
    }

    private void send(int status, TimedRun<IOException> step) throws IOException {
        request.statusSet(status);
        request.responseBegins(status);
        shielded(step);
    }

    private void commit(TimedRun<IOException> step) throws IOException {
        request.responseBegins(getStatus());
        shielded(step);
    }

    /** A write that overflows the buffer may wait for a slow client, which is none of the route's time. */
    private void fill(int length, TimedRun<IOException> step) throws IOException {
        written += length;
        if (written >= getBufferSize()) {
            request.responseBegins(getStatus());
        }
        shielded(step);
    }

    private void header(String name, TimedRun<RuntimeException> step) {
        if (HttpHeaders.CONTENT_LENGTH.equalsIgnoreCase(name)) {
            shielded(step);
        } else {
            step.run();
        }
    }

    private <E extends Exception> void shielded(TimedRun<E> step) throws E {
        if (request.isWithheld()) {
            return;
        }
        Binding detached = Binding.detach();
        try {
            step.run();
        } finally {
            detached.unbind();
        }
        if (!request.call.outermost().isFinished() && isCommitted()) {
            request.responseBegins(getStatus());
        }
    }

    private final class ShieldedOutput extends ServletOutputStream {

        private final ServletOutputStream out;

        ShieldedOutput(ServletOutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int oneByte) throws IOException {
            fill(1, () -> out.write(oneByte));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            fill(length, () -> out.write(bytes, offset, length));
        }

        /** Jetty has its own way to encode it. */
        @Override
        public void print(@Nullable String text) throws IOException {
            fill(String.valueOf(text).length(), () -> out.print(text));
        }

        @Override
        public void flush() throws IOException {
            commit(out::flush);
        }

        @Override
        public void close() throws IOException {
            commit(out::close);
        }

        @Override
        public boolean isReady() {
            return out.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            out.setWriteListener(listener);
        }
    }

    private final class ShieldedWriter extends Writer {

        private final PrintWriter out;

        ShieldedWriter(PrintWriter out) {
            this.out = out;
        }

        @Override
        public void write(char[] chars, int offset, int length) throws IOException {
            fill(length, () -> out.write(chars, offset, length));
        }

        @Override
        public void flush() throws IOException {
            commit(out::flush);
        }

        @Override
        public void close() throws IOException {
            commit(out::close);
        }
    }
}
