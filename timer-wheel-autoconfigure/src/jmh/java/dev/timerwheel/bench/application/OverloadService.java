package dev.timerwheel.bench.application;

import com.netflix.concurrency.limits.Limiter.Listener;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.bench.application.OverloadCase.Bottleneck;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import java.net.URI;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.QoSHandler;
import org.eclipse.jetty.util.Callback;
import org.springframework.boot.autoconfigure.web.embedded.EmbeddedWebServerFactoryCustomizerAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** A service with one bottleneck and one defence. A request says in its path how many milliseconds its work takes. */
final class OverloadService {

    private static final int LIMIT_MILLIS = 1000;

    /** The peers that have a queue may wait for half the limit, which is this many requests. */
    private static final Duration PEERS_WAIT = Duration.ofMillis(LIMIT_MILLIS / 2);

    private static final int PEERS_QUEUE = (int) (OverloadCase.CAPACITY / 2);

    final Defence defence;
    final PlainClient client;

    private final Bottleneck bottleneck;
    private final Slots slots = new Slots();
    private final ExecutorService otherService = Executors.newFixedThreadPool(OverloadCase.SLOTS);
    private final HikariDataSource pool = new HikariDataSource();
    private final SimpleLimiter<Object> vegas = SimpleLimiter.newBuilder().build();
    private final Bulkhead bulkhead;
    private final AutoCloseable server;

    private volatile DataSource connections = pool;
    private volatile boolean over;

    OverloadService(Defence defence, OverloadCase workload) throws Exception {
        this.defence = defence;
        this.bottleneck = workload.bottleneck;
        // Where threads are the bottleneck, a bulkhead must leave one free to refuse with.
        boolean fewThreads = bottleneck == Bottleneck.THREADS;
        bulkhead = Bulkhead.of(
                "work",
                BulkheadConfig.custom()
                        .maxConcurrentCalls(OverloadCase.SLOTS - (fewThreads ? 1 : 0))
                        .maxWaitDuration(fewThreads ? Duration.ZERO : PEERS_WAIT)
                        .build());
        pool.setJdbcUrl("jdbc:h2:mem:");
        pool.setMaximumPoolSize(OverloadCase.SLOTS);
        if (defence == Defence.JETTY) {
            Server jetty = startJetty();
            server = jetty::stop;
            client = new PlainClient(jetty.getURI().getPort());
        } else {
            ConfigurableApplicationContext boot = startBoot(workload.virtual, fewThreads);
            server = boot;
            client = new PlainClient(URI.create(Boot.address(boot)).getPort());
            connections = boot.getBean(DataSource.class);
        }
    }

    void resize(int size) {
        slots.resize(size);
    }

    /** Lets the requests that are still queued pass without work. */
    void finish() {
        over = true;
        slots.resize(Integer.MAX_VALUE / 2);
    }

    void stop() throws Exception {
        client.close();
        server.close();
        otherService.shutdownNow();
        pool.close();
    }

    private ConfigurableApplicationContext startBoot(boolean virtual, boolean fewThreads) {
        Boot boot = new Boot()
                .withTomcat()
                .with(EmbeddedWebServerFactoryCustomizerAutoConfiguration.class)
                .withBean(DataSource.class, pool)
                .withBean(
                        RouterFunction.class,
                        RouterFunctions.route()
                                .GET(
                                        "/{route}/{millis}",
                                        request -> ServerResponse.status(answer(request.path()))
                                                .build())
                                .build())
                .withProperties(
                        "server.shutdown=immediate",
                        "server.tomcat.threads.min-spare=2",
                        // It logs a stack for each request that its queue has no room for.
                        "logging.level.org.apache.tomcat=error",
                        "spring.mvc.servlet.load-on-startup=1",
                        "spring.threads.virtual.enabled=" + virtual);
        if (fewThreads || defence == Defence.TOMCAT) {
            boot.withProperties("server.tomcat.threads.max=" + OverloadCase.SLOTS);
        }
        if (defence == Defence.TOMCAT) {
            boot.withProperties("server.tomcat.threads.max-queue-capacity=" + PEERS_QUEUE);
        }
        if (defence.hasLimit()) {
            boot.withTimerWheel()
                    .withProperties(
                            "timer-wheel.web.limit=" + LIMIT_MILLIS + "ms",
                            "timer-wheel.web.routes.other.paths=/other/**",
                            "timer-wheel.web.routes.other.limit=" + LIMIT_MILLIS + "ms",
                            "timer-wheel.overload.enabled=" + (defence == Defence.WHEEL));
        }
        return boot.start();
    }

    private Server startJetty() throws Exception {
        QoSHandler qos = new QoSHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback callback) {
                response.setStatus(answer(request.getHttpURI().getPath()));
                callback.succeeded();
                return true;
            }
        });
        qos.setMaxRequestCount(OverloadCase.SLOTS);
        qos.setMaxSuspend(PEERS_WAIT);
        qos.includePath("/work/*");
        Server jetty = new Server();
        ServerConnector connector = new ServerConnector(jetty);
        connector.setHost("127.0.0.1");
        jetty.addConnector(connector);
        jetty.setHandler(qos);
        jetty.start();
        return jetty;
    }

    private int answer(String path) {
        long millis = Long.parseLong(path.substring(path.lastIndexOf('/') + 1));
        if (path.startsWith("/other/")) {
            return work(Bottleneck.NONE, millis);
        } else if (defence == Defence.BULKHEAD) {
            if (!bulkhead.tryAcquirePermission()) {
                return 503;
            }
            int status = work(bottleneck, millis);
            bulkhead.onComplete();
            return status;
        } else if (defence == Defence.NETFLIX) {
            Listener permit = vegas.acquire(path).orElse(null);
            if (permit == null) {
                return 503;
            }
            int status = work(bottleneck, millis);
            if (status == 200) {
                permit.onSuccess();
            } else {
                permit.onDropped();
            }
            return status;
        }
        return work(bottleneck, millis);
    }

    @SuppressWarnings("try") // the connection is only held
    private int work(Bottleneck behind, long millis) {
        try {
            return switch (behind) {
                case NONE, THREADS -> pause(millis);
                case HIDDEN -> otherService.submit(() -> pause(millis)).get();
                case POOL -> {
                    try (Connection held = connections.getConnection()) {
                        yield pause(millis);
                    }
                }
                case SEMAPHORE -> {
                    slots.acquire();
                    try {
                        yield pause(millis);
                    } finally {
                        slots.release();
                    }
                }
            };
        } catch (Exception stopped) {
            return 503;
        }
    }

    /** A peer has no limit, so its work gives up by itself, as with a client's read timeout. */
    private int pause(long millis) throws InterruptedException {
        long allowed = defence.hasLimit() ? millis : Math.min(millis, LIMIT_MILLIS);
        Thread.sleep(over ? 0 : allowed);
        return allowed == millis ? 200 : 503;
    }

    @SuppressWarnings("serial")
    private static final class Slots extends Semaphore {

        private int size = OverloadCase.SLOTS; // owned by the driver

        Slots() {
            super(OverloadCase.SLOTS);
        }

        void resize(int next) {
            if (next > size) {
                release(next - size);
            } else {
                reducePermits(size - next);
            }
            size = next;
        }
    }
}
