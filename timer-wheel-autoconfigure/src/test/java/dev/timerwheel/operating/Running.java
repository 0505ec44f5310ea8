package dev.timerwheel.operating;

import com.fasterxml.jackson.databind.JsonNode;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import java.util.Set;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/** The shop without a web server. */
final class Running {

    static final ApplicationContextRunner STARTER =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    static final String[] WRITABLE_ENDPOINT = {
        "management.endpoints.web.exposure.include=timerwheel", "management.endpoint.timerwheel.access=UNRESTRICTED"
    };

    static final ApplicationContextRunner SHOP = STARTER.withBean(VirtualTime.class)
            .withUserConfiguration(Shop.Orders.class, Shop.Payments.class, Shop.Reports.class)
            .withPropertyValues(WRITABLE_ENDPOINT);

    private Running() {}

    static JsonNode entry(ApplicationContext app, String name) {
        return Operator.JSON.valueToTree(app.getBean(TimerWheelEndpoint.class).timeout(name));
    }

    /** Does what Spring Cloud's refresh does once it has fetched the new properties. */
    static void refresh(ConfigurableApplicationContext app, String... properties) {
        TestPropertyValues.of(properties).applyTo(app);
        app.publishEvent(new EnvironmentChangeEvent(app, Set.of()));
    }
}
