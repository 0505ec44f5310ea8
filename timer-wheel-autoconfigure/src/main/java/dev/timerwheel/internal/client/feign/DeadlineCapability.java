package dev.timerwheel.internal.client.feign;

import feign.Capability;
import feign.Client;
import feign.Retryer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.Ordered;

/** Internal. Spring Cloud applies this bean to each {@code @FeignClient}. */
public final class DeadlineCapability implements Capability, Ordered {

    private final @Nullable String header;

    /** Takes the name of the header that carries the budget, or null to send none. */
    public DeadlineCapability(@Nullable String header) {
        this.header = header;
    }

    /** Comes first, since other capabilities hide which client it is. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Client enrich(Client client) {
        if (client instanceof DeadlineClient) {
            return client;
        }
        if (Wire.isBalancer(client)
                && Wire.of(client, CancellingApacheClients::isCancelling) != Wire.APACHE
                && Wire.field(client, Wire.DELEGATE) instanceof Client beneath) {
            // From above, the balancer would take our shortened timeout for a reason to try the next server.
            new DirectFieldAccessor(client).setPropertyValue(Wire.DELEGATE, enrich(beneath));
            return client;
        }
        return new DeadlineClient(client, header);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return retryer instanceof DeadlineRetryer ? retryer : new DeadlineRetryer(retryer);
    }
}
