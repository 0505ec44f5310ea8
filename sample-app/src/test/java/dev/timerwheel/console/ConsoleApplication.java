package dev.timerwheel.console;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** An application with nothing but the starter, whose console is exposed. With WebFlux it runs on Netty. */
@EnableAutoConfiguration(
        exclude = {
            DataSourceAutoConfiguration.class,
            TomcatReactiveWebServerAutoConfiguration.class,
            TomcatReactiveManagementContextAutoConfiguration.class
        })
class ConsoleApplication {

    static final String WRITABLE = "--management.endpoint.timerwheel.access=unrestricted";

    static SpringApplicationBuilder with(Class<?>... beans) {
        return new SpringApplicationBuilder(ConsoleApplication.class)
                .sources(beans)
                .properties(
                        "spring.config.name=none",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "timer-wheel.loops=2",
                        "management.endpoints.web.exposure.include=timerwheel,timerwheelui");
    }

    static String port(ConfigurableApplicationContext app) {
        return app.getEnvironment().getRequiredProperty("local.server.port");
    }

    static String consoleOf(ConfigurableApplicationContext app) {
        return "http://127.0.0.1:" + port(app) + "/actuator/timerwheelui";
    }
}
