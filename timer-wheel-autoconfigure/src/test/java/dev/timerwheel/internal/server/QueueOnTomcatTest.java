package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.modeler.Registry;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.test.util.ReflectionTestUtils;

class QueueOnTomcatTest extends QueueContract {

    @Override
    SpringApplicationBuilder application() {
        forgetMBeanRegistry();
        return new SpringApplicationBuilder()
                .properties(
                        "server.tomcat.threads.max=" + THREADS,
                        "server.tomcat.threads.min-spare=2",
                        "server.tomcat.threads.max-queue-capacity=77",
                        "server.tomcat.mbeanregistry.enabled=true");
    }

    @Override
    ThreadPoolExecutor threads() {
        return (ThreadPoolExecutor) ((Tomcat) server("getTomcat"))
                .getConnector()
                .getProtocolHandler()
                .getExecutor();
    }

    @Override
    int queued() {
        return threads().getQueue().size();
    }

    @Test
    void serverKeepsItsSettingsAndMeters() {
        assertThat(threads().getCorePoolSize()).isEqualTo(2);
        assertThat(threads().getKeepAliveTime(TimeUnit.SECONDS)).isEqualTo(60);
        assertThat(threads().getQueue().remainingCapacity()).isEqualTo(77);
        assertThat(meters().get("tomcat.threads.config.max").gauge().value()).isEqualTo(THREADS);
        assertThat(meters().get("tomcat.threads.busy").gauge().value()).isNotNegative();
    }

    @AfterAll
    @Override
    void stop() {
        ThreadPoolExecutor threads = threads();
        super.stop();
        forgetMBeanRegistry();
        assertThat(threads.isShutdown()).isTrue();
    }

    /** The first Tomcat of a JVM decides for all whether they register MBeans, from which the meters are read. */
    private static void forgetMBeanRegistry() {
        ReflectionTestUtils.setField(Registry.class, "registry", null);
    }
}
