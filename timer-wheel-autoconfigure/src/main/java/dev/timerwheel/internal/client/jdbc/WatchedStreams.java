package dev.timerwheel.internal.client.jdbc;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Watches the stream of a large object, each read or write of which may go to the server. */
final class WatchedStreams {

    private final ConnectionWatch watch;

    private WatchedStreams(ConnectionWatch watch) {
        this.watch = watch;
    }

    /** Returns null if the value is no stream. */
    static @Nullable Object watch(Object value, ConnectionWatch watch) {
        WatchedStreams streams = new WatchedStreams(watch);
        if (value instanceof ByteArrayInputStream || value instanceof StringReader) {
            return value;
        }
        if (value instanceof InputStream in) {
            return streams.new Bytes(in);
        }
        if (value instanceof Reader in) {
            return streams.new Chars(in);
        }
        if (value instanceof OutputStream out) {
            return streams.new BytesOut(out);
        }
        return value instanceof Writer out ? streams.new CharsOut(out) : null;
    }

    private interface Read {
        int run() throws IOException;
    }

    private interface Step {
        void run() throws IOException;
    }

    /** A single byte or character is nearly always buffered. */
    private static Rule moving(int length) {
        return length == 1 ? Rule.FETCH : Rule.REQUEST;
    }

    private int read(Rule rule, Read read) throws IOException {
        try {
            return watch.call(rule, null, () -> {
                try {
                    return read.run();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (SQLException refused) {
            throw new IOException(refused.getMessage(), refused);
        }
    }

    private void run(Rule rule, Step step) throws IOException {
        read(rule, () -> {
            step.run();
            return 0;
        });
    }

    private final class Bytes extends InputStream {

        private final InputStream in;

        Bytes(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            return WatchedStreams.this.read(Rule.FETCH, in::read);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return WatchedStreams.this.read(moving(length), () -> in.read(buffer, offset, length));
        }

        @Override
        public int available() throws IOException {
            return WatchedStreams.this.read(Rule.FETCH, in::available);
        }

        @Override
        public boolean markSupported() {
            return in.markSupported();
        }

        @Override
        public void mark(int limit) {
            in.mark(limit);
        }

        @Override
        public void reset() throws IOException {
            run(Rule.REQUEST, in::reset);
        }

        @Override
        public void close() throws IOException {
            run(Rule.BOUNDED, in::close);
        }
    }

    private final class Chars extends Reader {

        private final Reader in;

        Chars(Reader in) {
            this.in = in;
        }

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            return WatchedStreams.this.read(moving(length), () -> in.read(buffer, offset, length));
        }

        @Override
        public void close() throws IOException {
            run(Rule.BOUNDED, in::close);
        }
    }

    private final class BytesOut extends OutputStream {

        private final OutputStream out;

        BytesOut(OutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int value) throws IOException {
            run(Rule.FETCH, () -> out.write(value));
        }

        @Override
        public void write(byte[] buffer, int offset, int length) throws IOException {
            run(moving(length), () -> out.write(buffer, offset, length));
        }

        @Override
        public void flush() throws IOException {
            run(Rule.REQUEST, out::flush);
        }

        @Override
        public void close() throws IOException {
            run(Rule.BOUNDED, out::close);
        }
    }

    private final class CharsOut extends Writer {

        private final Writer out;

        CharsOut(Writer out) {
            this.out = out;
        }

        @Override
        public void write(char[] buffer, int offset, int length) throws IOException {
            run(moving(length), () -> out.write(buffer, offset, length));
        }

        @Override
        public void flush() throws IOException {
            run(Rule.REQUEST, out::flush);
        }

        @Override
        public void close() throws IOException {
            run(Rule.BOUNDED, out::close);
        }
    }
}
