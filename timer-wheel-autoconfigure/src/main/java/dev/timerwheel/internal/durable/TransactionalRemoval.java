package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Ends a run inside its method's own transaction. It is advice directly inside Spring's transaction interceptor, so the
 * method keeps its transaction manager, isolation and timeout, and all other advice keeps its place.
 */
final class TransactionalRemoval implements MethodInterceptor {

    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(1);
    private static final long LOCK_POLL_MILLIS = 5;

    private final TimerTable table;
    private final Consumer<Instant> wakeAt;
    private final Advisor advisor;

    @SuppressWarnings("ThreadLocalUsage") // one for each method, and empty between runs
    private final ThreadLocal<@Nullable Run> current = new ThreadLocal<>();

    // Set once a run has come to its end in vain. With snapshot isolation a heartbeat makes the row unwritable, and
    // in a pool too small for heartbeats the claim is lost, each time again. Retries then lock the row at their start.
    private volatile boolean retriesLockFirst;

    TransactionalRemoval(Method method, TimerTable table, Consumer<Instant> wakeAt) {
        this.table = table;
        this.wakeAt = wakeAt;
        NameMatchMethodPointcutAdvisor byName = new NameMatchMethodPointcutAdvisor(this);
        byName.setMappedName(method.getName());
        this.advisor = byName;
    }

    /** Adds this advice to whichever of the bean's proxies applies transactions, unless it is there. */
    synchronized void install(Object bean) {
        Object layer = bean;
        while (layer instanceof Advised proxy) {
            Advisor[] chain = proxy.getAdvisors();
            for (int i = chain.length - 1; i >= 0; i--) {
                if (chain[i] == advisor) {
                    return;
                }
                if (chain[i].getAdvice() instanceof TransactionInterceptor) {
                    proxy.addAdvisor(i + 1, advisor);
                    return;
                }
            }
            layer = AopProxyUtils.getSingletonTarget(proxy);
        }
    }

    /** Calls the method, and returns whether the run's end has been committed with it. */
    boolean around(Execution claim, Runnable method) {
        Run run = new Run(claim);
        current.set(run);
        try {
            method.run();
            return run.committed;
        } finally {
            current.remove();
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        // The application may call the method too, even from inside a run, and that must leave the timer alone.
        Run run = current.get();
        if (run == null
                || !List.of(run.claim.getId()).equals(Arrays.asList(call.getArguments()))
                || !table.database.inTransaction()) {
            return call.proceed();
        }
        TransactionStatus transaction;
        try {
            transaction = TransactionAspectSupport.currentTransactionStatus();
        } catch (NoTransactionException e) {
            return call.proceed(); // a test's transaction, around the advance of virtual time
        }
        if (!transaction.isNewTransaction() || transaction.isReadOnly()) {
            return call.proceed();
        }
        try {
            if (retriesLockFirst && run.claim.consecutiveFailures > 0) {
                lock(run.claim);
            }
            Object result = call.proceed();
            if (!transaction.isRollbackOnly()) {
                // The timer's row is locked last, so that we never hold it while we wait for one of the application's.
                transaction.flush();
                end(run);
            }
            return result;
        } catch (Throwable failure) {
            // Spring commits after a checked exception, and the retry would then repeat the effect.
            transaction.setRollbackOnly();
            throw failure;
        }
    }

    private void end(Run run) throws InterruptedException {
        TimerTable.Locked row;
        try {
            row = lock(run.claim);
        } catch (DataAccessException e) {
            boolean refusedByDatabase = e.getCause() != null;
            if (refusedByDatabase || System.nanoTime() - run.beganNanos > table.recoverAfter.toNanos()) {
                retriesLockFirst = true;
            }
            throw e;
        }
        Optional<Instant> next = table.database.joined(sql -> table.end(sql, run.claim, row, null));
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                run.committed = status == STATUS_COMMITTED;
                next.ifPresent(wakeAt);
            }
        });
    }

    /**
     * Never waits inside the database. A caller that has moved or cancelled this timer may be waiting for a row that the
     * method has changed, and the database would settle that deadlock by aborting either. This way the run gives way.
     */
    private TimerTable.Locked lock(Execution claim) throws InterruptedException {
        long giveUpNanos = System.nanoTime() + LOCK_PATIENCE.toNanos();
        while (true) {
            Optional<TimerTable.Locked> row = table.database.joined(sql -> table.lock(sql, claim, false));
            if (row.isPresent()) {
                return row.get();
            }
            if (System.nanoTime() - giveUpNanos >= 0) {
                throw new ConcurrencyFailureException("This run is rolled back: another transaction is moving or"
                        + " cancelling its timer, or another instance has taken it over");
            }
            Thread.sleep(LOCK_POLL_MILLIS);
        }
    }

    private static final class Run {

        final Execution claim;
        final long beganNanos = System.nanoTime();

        boolean committed;

        Run(Execution claim) {
            this.claim = claim;
        }
    }
}
