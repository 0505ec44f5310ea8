package dev.timerwheel.internal.server;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.autoconfigure.websocket.servlet.JettyWebSocketServletWebServerCustomizer;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory;
import org.springframework.context.annotation.Import;

@Tag("slow")
class RoutesOnJettyTest extends ServletRouteContract {

    @Override
    SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(Jetty.class, Application.class);
    }

    @Import({JettyServletWebServerFactory.class, JettyWebSocketServletWebServerCustomizer.class})
    static class Jetty {}
}
