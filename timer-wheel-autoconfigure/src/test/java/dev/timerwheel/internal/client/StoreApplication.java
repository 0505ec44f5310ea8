package dev.timerwheel.internal.client;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application with only as much of Boot as a test's own configuration imports. */
@ImportAutoConfiguration({TimerWheelAutoConfiguration.class})
public final class StoreApplication {

    private StoreApplication() {}

    public static ConfigurableApplicationContext start(Class<?> configuration, String... properties) {
        return new SpringApplicationBuilder(configuration, StoreApplication.class)
                .web(WebApplicationType.NONE)
                .properties("test.with=r2dbc,redis,mongo,mongodb,kafka,amqp,rabbitmq,jms,activemq,elasticsearch")
                .properties(properties)
                .run();
    }

    public static List<ClientSurvey.Client> surveyed(ConfigurableApplicationContext context, ClientKind kind) {
        return context.getBeanProvider(ClientSurvey.class).stream()
                .filter(survey -> survey.kind() == kind)
                .flatMap(survey -> survey.clients().stream())
                .toList();
    }
}
