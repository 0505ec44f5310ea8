package dev.timerwheel.internal.endpoint;

import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.StringUtils;

/** Internal. Asks Micrometer Tracing. */
public final class MicrometerTraceIds implements TraceIds {

    private final Tracer tracer;

    public MicrometerTraceIds(ObjectProvider<Tracer> tracers) {
        this.tracer = tracers.getIfUnique(() -> Tracer.NOOP);
    }

    @Override
    public @Nullable String current() {
        Span span = tracer.currentSpan();
        String id = span == null ? null : span.context().traceId();
        return StringUtils.hasText(id) ? id : null;
    }
}
