package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.PrivateField;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpResponse;

/** Reaches a library's object through a private field of Spring's request, since no hook leads from one to the other. */
abstract class HookedTransport<T> extends Transport {

    final PrivateField<T> field;

    HookedTransport(String requestClass, String name, Class<T> type) {
        this.field = new PrivateField<>("org.springframework.http.client." + requestClass, name, type);
    }

    /** Like {@link #send(DeadlineRequest, Wait)}, with what the field holds. */
    abstract ClientHttpResponse send(DeadlineRequest request, Wait wait, T own) throws IOException;

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait) throws IOException {
        T own = field.get(request.own);
        return own == null ? super.send(request, wait) : send(request, wait, own);
    }

    @Override
    @Nullable
    String shortfall() {
        return field.whyMissing();
    }
}
