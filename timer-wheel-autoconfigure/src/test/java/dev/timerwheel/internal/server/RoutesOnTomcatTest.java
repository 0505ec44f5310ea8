package dev.timerwheel.internal.server;

import org.springframework.boot.autoconfigure.websocket.servlet.TomcatWebSocketServletWebServerCustomizer;
import org.springframework.boot.builder.SpringApplicationBuilder;

class RoutesOnTomcatTest extends ServletRouteContract {

    @Override
    SpringApplicationBuilder application() {
        // With Jetty on the class path too, Boot sets up WebSockets for that alone.
        return new SpringApplicationBuilder(TomcatWebSocketServletWebServerCustomizer.class, Application.class);
    }
}
