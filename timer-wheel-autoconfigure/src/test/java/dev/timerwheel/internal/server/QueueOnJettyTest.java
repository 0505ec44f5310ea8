package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;

@Tag("slow")
class QueueOnJettyTest extends QueueContract {

    @Override
    SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(RoutesOnJettyTest.Jetty.class, NoReserve.class)
                .properties(
                        "server.jetty.threads.max=" + THREADS,
                        "server.jetty.threads.min=3",
                        "server.jetty.threads.acceptors=1",
                        "server.jetty.threads.selectors=1",
                        "server.jetty.threads.idle-timeout=77s");
    }

    @Override
    QueuedThreadPool threads() {
        return (QueuedThreadPool) ((Server) server("getServer")).getThreadPool();
    }

    @Override
    int queued() {
        return threads().getQueueSize();
    }

    @Test
    void serverKeepsItsSettingsAndMeters() {
        assertThat(threads().getMinThreads()).isEqualTo(3);
        assertThat(threads().getIdleTimeout()).isEqualTo(77_000);
        assertThat(meters().get("jetty.threads.config.max").gauge().value()).isEqualTo(THREADS);
    }

    /** A thread in reserve would serve a request although all others are busy. */
    static class NoReserve implements WebServerFactoryCustomizer<JettyServletWebServerFactory> {

        @Override
        public void customize(JettyServletWebServerFactory factory) {
            factory.addServerCustomizers(server -> ((QueuedThreadPool) server.getThreadPool()).setReservedThreads(0));
        }
    }
}
