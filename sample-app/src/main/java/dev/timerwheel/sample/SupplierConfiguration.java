package dev.timerwheel.sample;

import java.time.Duration;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.service.registry.ImportHttpServices;

/** Points the {@link PriceSupplier} client at the {@link StandInSupplier}. */
@Configuration(proxyBeanMethods = false)
@ImportHttpServices(group = "supplier", types = PriceSupplier.class)
class SupplierConfiguration {

    @Bean
    RestClientHttpServiceGroupConfigurer supplierAddress(StandInSupplier supplier) {
        return groups ->
                groups.filterByName("supplier").forEachClient((group, client) -> client.baseUrl(supplier.url()));
    }

    /** A JVM's first request loads the HTTP client and the JSON reader, which takes longer than a quote may. */
    @Bean
    ApplicationRunner supplierWarmUp(Market market) {
        return arguments -> market.bestPrice("ACME", Duration.ZERO);
    }
}
