package dev.timerwheel.internal.client.feign;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.PrivateField;
import feign.Capability;
import feign.Client;
import feign.RetryableException;
import feign.Retryer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;

/** Spring Cloud applies this bean to each {@code @FeignClient}. Feign calls it by reflection, so it is public. */
public final class DeadlineCapability implements Capability, Ordered {

    private static final String BALANCERS = "org.springframework.cloud.openfeign.loadbalancer.";

    private static final ClassValue<PrivateField<Client>> BENEATH_BALANCER = new ClassValue<>() {
        @Override
        protected PrivateField<Client> computeValue(Class<?> balancer) {
            return new PrivateField<>(balancer.getName(), "delegate", Client.class);
        }
    };

    private final BudgetHeader header;

    public DeadlineCapability(BudgetHeader header) {
        this.header = header;
    }

    /** Returns which rule a client cannot meet, or null if it meets all. */
    static @Nullable String shortfall(Client client) {
        if (client instanceof DeadlineClient ours) {
            return shortfall(ours.own);
        }
        if (!client.getClass().getName().startsWith(BALANCERS)) {
            return FeignTransport.of(client).shortfall();
        }
        PrivateField<Client> field = BENEATH_BALANCER.get(client.getClass());
        Client beneath = field.get(client);
        return beneath == null ? field.whyMissing() : shortfall(beneath);
    }

    /** Comes first, since other capabilities hide which client it is. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Ours goes beneath a load balancer, where it sees each of its retries, and the host that it has chosen. */
    @Override
    public Client enrich(Client client) {
        if (client.getClass().getName().startsWith(BALANCERS)) {
            PrivateField<Client> field = BENEATH_BALANCER.get(client.getClass());
            Client beneath = field.get(client);
            if (beneath != null) {
                field.set(client, enrich(beneath));
                return client;
            }
        }
        return client instanceof DeadlineClient ? client : new DeadlineClient(client, header);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return retryer instanceof DeadlineRetryer ? retryer : new DeadlineRetryer(retryer);
    }

    /** Ends the application's back-off at the deadline. */
    private record DeadlineRetryer(Retryer retryer) implements Retryer {

        @Override
        public void continueOrPropagate(RetryableException failure) {
            try (Wait wait = DeadlineClient.waitFor(failure.request()).forceInterrupt()) {
                wait.check(failure);
                wait.call(() -> {
                    retryer.continueOrPropagate(failure);
                    return retryer;
                });
            }
        }

        @Override
        public Retryer clone() {
            return new DeadlineRetryer(retryer.clone());
        }
    }
}
