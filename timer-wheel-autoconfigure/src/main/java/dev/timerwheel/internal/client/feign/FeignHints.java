package dev.timerwheel.internal.client.feign;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Internal. Tells a native image what is reached by reflection: by us in Feign's clients, and by Feign in ours. */
public final class FeignHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        for (String client : List.of(
                "feign.Client$Default",
                "feign.DefaultClient",
                "feign.hc5.ApacheHttp5Client",
                "org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient",
                "org.springframework.cloud.openfeign.loadbalancer.RetryableFeignBlockingLoadBalancerClient")) {
            hints.reflection().registerTypeIfPresent(loader, client, MemberCategory.DECLARED_FIELDS);
        }
        hints.reflection()
                .registerType(DeadlineCapability.class, MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerTypeIfPresent(
                        loader,
                        "org.springframework.cloud.openfeign.FeignClientFactory",
                        MemberCategory.INVOKE_PUBLIC_METHODS);
    }
}
