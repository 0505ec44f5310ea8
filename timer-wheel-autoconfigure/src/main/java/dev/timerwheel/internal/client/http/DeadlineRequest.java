package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.HttpMethods;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.StreamingHttpOutputMessage.Body;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.function.SingletonSupplier;

/** A request that heeds the deadline of the thread that executes it. */
class DeadlineRequest implements ClientHttpRequest {

    final ClientHttpRequest own;

    /** {@link BudgetHeader#NONE} once it is known that the request does not carry the budget. */
    BudgetHeader header;

    @Nullable
    Body body;

    private DeadlineRequest(ClientHttpRequest own, BudgetHeader header) {
        this.own = own;
        this.header = header;
    }

    /** Spring streams an upload only to a request whose type says that it can. */
    static DeadlineRequest around(ClientHttpRequest request, BudgetHeader header) {
        return request instanceof StreamingHttpOutputMessage
                ? new Streaming(request, header)
                : new DeadlineRequest(request, header);
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        Wait wait = Deadline.waitFor("http");
        if (!wait.isTimed()) {
            return send(wait);
        }
        try {
            if (!wait.isLimited()) {
                return new DeadlineResponse(send(wait), wait);
            }
            wait.operation(new Identity(SingletonSupplier.of(this::identify)));
            List<String> given = getHeaders().getValuesAsList(header.name());
            wait.budget()
                    .flatMap(left -> header.valueFor(getURI().toString(), left, given))
                    .ifPresentOrElse(
                            millis -> getHeaders().set(header.name(), millis), () -> header = BudgetHeader.NONE);
            return Transport.of(own).send(this, wait);
        } catch (Throwable e) {
            wait.close();
            throw e;
        }
    }

    ClientHttpResponse send(Wait wait) throws IOException {
        return wait.call(() -> {
            if (HttpMethods.mayTakeEffect(getMethod().name())) {
                wait.mayTakeEffect();
            }
            return own.execute();
        });
    }

    boolean isRepeatable() {
        return body == null || body.repeatable();
    }

    @Override
    public OutputStream getBody() throws IOException {
        return own.getBody();
    }

    @Override
    public HttpMethod getMethod() {
        return own.getMethod();
    }

    @Override
    public URI getURI() {
        return own.getURI();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return own.getAttributes();
    }

    @Override
    public HttpHeaders getHeaders() {
        return own.getHeaders();
    }

    /** A retry may go to another host, and clean-up may put another body to the same path. */
    private List<?> identify() {
        CRC32 checksum = new CRC32();
        try {
            if (body != null && body.repeatable()) {
                body.writeTo(new CheckedOutputStream(OutputStream.nullOutputStream(), checksum));
            }
        } catch (IOException | RuntimeException unwritable) {
            checksum.reset();
        }
        return Arrays.<@Nullable Object>asList(
                getMethod(), getURI().getRawPath(), getURI().getRawQuery(), checksum.getValue());
    }

    /** Lazy, since a wait compares operations only once the deadline has passed. */
    private record Identity(Supplier<List<?>> parts) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Identity that && parts.get().equals(that.parts.get());
        }

        @Override
        public int hashCode() {
            return parts.get().hashCode();
        }
    }

    private static final class Streaming extends DeadlineRequest implements StreamingHttpOutputMessage {

        Streaming(ClientHttpRequest request, BudgetHeader header) {
            super(request, header);
        }

        @Override
        public void setBody(Body upload) {
            body = upload;
            ((StreamingHttpOutputMessage) own).setBody(upload);
        }
    }
}
