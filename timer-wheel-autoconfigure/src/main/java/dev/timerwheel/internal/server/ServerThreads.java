package dev.timerwheel.internal.server;

import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Container;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.LifecycleListener;
import org.apache.catalina.connector.Connector;
import org.apache.commons.logging.LogFactory;
import org.apache.coyote.AbstractProtocol;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.util.thread.Invocable;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.web.server.WebServerFactory;

/**
 * Gives an embedded Tomcat or Jetty a pool like its own that times the wait of each task. A pool of the application's
 * own class is left alone. Boot's factories are reached by their properties, since Boot 4 has moved the classes.
 */
record ServerThreads(ObjectProvider<ServerQueue> queue) implements BeanPostProcessor {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof WebServerFactory) {
            BeanWrapper factory = new BeanWrapperImpl(bean);
            if (factory.isReadableProperty(TomcatPool.LISTENERS)) {
                orWarn(() -> TomcatPool.hook(factory, queue.getObject()));
            } else if (factory.isReadableProperty(JettyPool.POOL)) {
                orWarn(() -> JettyPool.hook(factory, queue.getObject()));
            }
        }
        return bean;
    }

    private static void orWarn(Runnable hook) {
        try {
            hook.run();
        } catch (RuntimeException | LinkageError e) {
            LogFactory.getLog(ServerThreads.class)
                    .warn("Limits leave out the wait for a server thread, which this server does not show: " + e);
        }
    }

    /** Loaded only on Tomcat. */
    private static final class TomcatPool {

        static final String LISTENERS = "contextLifecycleListeners";

        @SuppressWarnings("unchecked")
        static void hook(BeanWrapper factory, ServerQueue queue) {
            var listeners = (Collection<LifecycleListener>) factory.getPropertyValue(LISTENERS);
            Objects.requireNonNull(listeners).add(event -> {
                if (event.getType().equals(Lifecycle.BEFORE_START_EVENT)) {
                    for (Connector connector : Container.getService((Container) event.getLifecycle())
                            .findConnectors()) {
                        connector.addLifecycleListener(change -> {
                            if (change.getType().equals(Lifecycle.AFTER_START_EVENT)) {
                                orWarn(() -> replacePool(connector, queue));
                            }
                        });
                    }
                }
            });
        }

        private static void replacePool(Connector connector, ServerQueue queue) {
            if (!(connector.getProtocolHandler() instanceof AbstractProtocol<?> protocol)
                    || protocol.getMaxThreads() < 0
                    || !(protocol.getExecutor() instanceof ThreadPoolExecutor own)) {
                return;
            }
            TaskQueue tasks = new TaskQueue(protocol.getMaxQueueSize());
            ThreadPoolExecutor timed =
                    new ThreadPoolExecutor(
                            own.getCorePoolSize(),
                            own.getMaximumPoolSize(),
                            own.getKeepAliveTime(TimeUnit.MILLISECONDS),
                            TimeUnit.MILLISECONDS,
                            tasks,
                            own.getThreadFactory()) {
                        @Override
                        public void execute(Runnable task) {
                            super.execute(queue.timed(task));
                        }
                    };
            tasks.setParent(timed);
            // After setExecutor, Tomcat would neither resize nor stop the pool, and would report -1 as its size.
            new DirectFieldAccessor(protocol).setPropertyValue("endpoint.executor", timed);
            own.setRejectedExecutionHandler((task, stopped) -> timed.execute(task));
            own.shutdown();
        }
    }

    /** Loaded only on Jetty. */
    private static final class JettyPool {

        static final String POOL = "threadPool";

        @SuppressWarnings("unchecked")
        static void hook(BeanWrapper factory, ServerQueue queue) {
            if (!(factory.getPropertyValue(POOL) instanceof QueuedThreadPool own)
                    || own.getClass() != QueuedThreadPool.class
                    || own.getVirtualThreadsExecutor() != null) {
                return;
            }
            var jobs = (BlockingQueue<Runnable>) new DirectFieldAccessor(own).getPropertyValue("_jobs");
            QueuedThreadPool timed = new QueuedThreadPool(own.getMaxThreads(), own.getMinThreads(), jobs) {
                @Override
                public void execute(Runnable job) {
                    if (job instanceof ManagedSelector.SelectorUpdate && getQueueSize() > 0) {
                        // Sets up a new connection, whose request would otherwise queue twice and be timed once.
                        job.run();
                    } else {
                        // The other jobs select or stand by, and go on to serve requests that have not waited.
                        super.execute(job instanceof Invocable ? queue.timed(job) : job);
                    }
                }
            };
            BeanUtils.copyProperties(own, timed, "beans", "threadPoolBudget");
            factory.setPropertyValue(POOL, timed);
        }
    }
}
