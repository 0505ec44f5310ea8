package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Executor;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;

@Tag("slow")
class QueueOnJettyTest extends QueueContract {

    @Override
    SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(RoutesOnJettyTest.Jetty.class)
                .properties(
                        "server.jetty.threads.max=" + THREADS,
                        "server.jetty.threads.min=3",
                        "server.jetty.threads.acceptors=1",
                        "server.jetty.threads.selectors=1",
                        "server.jetty.threads.idle-timeout=77s");
    }

    /** Also occupies the threads that Jetty keeps in reserve. */
    @Override
    Executor threads() {
        return job -> {
            pool().tryExecute(job);
            pool().execute(job);
        };
    }

    private QueuedThreadPool pool() {
        return (QueuedThreadPool) ((Server) server("getServer")).getThreadPool();
    }

    @Override
    int queued() {
        return pool().getQueueSize();
    }

    @Test
    void serverKeepsItsSettingsAndMeters() {
        assertThat(pool().getMinThreads()).isEqualTo(3);
        assertThat(pool().getIdleTimeout()).isEqualTo(77_000);
        assertThat(meters().get("jetty.threads.config.max").gauge().value()).isEqualTo(THREADS);
    }
}
