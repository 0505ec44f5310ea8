package dev.timerwheel.internal.client;

import dev.timerwheel.internal.EndpointSection;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Reports which clients a deadline reaches. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(ClientSwitch.class)
public class ClientsConfiguration {

    @Bean
    EndpointSection timerWheelClientsSection(ClientSwitch clientSwitch, ConfigurableListableBeanFactory beans) {
        return new EndpointSection("clients", new ClientReach(clientSwitch, beans)::entries);
    }
}
