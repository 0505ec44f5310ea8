package dev.timerwheel.internal.client;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.WheelInternals;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.Environment;

/** Reports which clients a deadline reaches. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(ClientsProperties.class)
public class ClientsConfiguration {

    @Bean
    ClientReach timerWheelClientReach(Environment environment, ObjectProvider<ClientSurvey> surveys) {
        return new ClientReach(ClientSwitch.of(environment), surveys::stream);
    }

    @Bean
    EndpointSection timerWheelClientsSection(ClientReach reach) {
        return new EndpointSection("clients", reach::entries);
    }

    @Bean
    ApplicationListener<ContextRefreshedEvent> timerWheelClientsWarning(
            ClientReach reach, TimerWheel wheel, ApplicationContext context) {
        return event -> {
            // A child context, such as that of the management port, passes its events on to this one.
            if (context.equals(event.getApplicationContext()) && hasLimit(wheel)) {
                reach.warnIfUndecided();
            }
        };
    }

    private static boolean hasLimit(TimerWheel wheel) {
        return WheelInternals.of(wheel).guard().calls().all().stream()
                .map(calls -> calls.setting())
                .anyMatch(setting -> setting != null && setting.limit() != null);
    }
}
