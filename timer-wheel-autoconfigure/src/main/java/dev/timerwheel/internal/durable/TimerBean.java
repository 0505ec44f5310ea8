package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import dev.timerwheel.internal.LogQuota;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Calls a timer's method, and ends the run inside the method's own transaction. For that it is advice directly inside
 * Spring's transaction interceptor, so the method keeps its transaction manager, isolation and timeout, and all other
 * advice keeps its place.
 */
final class TimerBean implements MethodInterceptor {

    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(1);
    private static final long LOCK_POLL_MILLIS = 5;

    final LogQuota warnings = new LogQuota(10, Duration.ofMinutes(1));

    private final TimerMethod method;
    private final BeanFactory beans;
    private final String beanName;
    private final Runs runs;
    private final NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(this);

    @SuppressWarnings("ThreadLocalUsage") // one for each method, and empty between runs
    private final ThreadLocal<@Nullable CurrentRun> current = new ThreadLocal<>();

    // Set once a run has rolled back at its very end. With snapshot isolation a heartbeat makes the row unwritable, and
    // in a pool too small for heartbeats the claim is lost, each time again. Retries then lock the row at their start.
    private volatile boolean retriesLockFirst;

    TimerBean(TimerMethod method, BeanFactory beans, Runs runs) {
        this.method = method;
        this.beans = beans;
        // The transaction's proxy is behind a scoped proxy, and may be a new one at each call.
        String scopedTarget = ScopedProxyUtils.getTargetBeanName(method.beanName());
        this.beanName = beans.containsBean(scopedTarget) ? scopedTarget : method.beanName();
        this.runs = runs;
        advisor.setMappedName(method.method().getName());
        // So that a bean that cannot be called stops start-up, and its proxy changes before other threads use it.
        if (beans.isSingleton(beanName)) {
            var unused = method.on(advised(beans.getBean(beanName)));
        }
    }

    String name() {
        return method.name();
    }

    /** Adds this advice to whichever of the bean's proxies applies transactions, unless it is there. */
    private synchronized Object advised(Object bean) {
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
            Advisor[] chain = proxy.getAdvisors();
            for (int i = chain.length - 1; i >= 0; i--) {
                if (chain[i] == advisor) {
                    return bean;
                }
                if (chain[i].getAdvice() instanceof TransactionInterceptor interceptor) {
                    proxy.addAdvisor(i + 1, advisor);
                    TransactionAttributeSource declared = interceptor.getTransactionAttributeSource();
                    if (declared != null && declared.hasTransactionAttribute(method.method(), proxy.getTargetClass())) {
                        runs.transactions.declareTransactional(name());
                    }
                    return bean;
                }
            }
        }
        return bean;
    }

    /** Calls the method, and returns whether the run's end has been committed with it. */
    boolean call(Execution claim) {
        Object bean = advised(beans.getBean(beanName));
        CurrentRun run = new CurrentRun(claim);
        current.set(run);
        try {
            ReflectionUtils.invokeMethod(method.on(bean), bean, claim.getId());
            return run.committed;
        } finally {
            current.remove();
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        // The application may call the method too, even from inside a run, and that must leave the timer alone.
        CurrentRun run = current.get();
        if (run == null
                || !List.of(run.claim.getId()).equals(Arrays.asList(call.getArguments()))
                || !runs.database.inTransaction()) {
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
            if (retriesLockFirst && run.claim.consecutiveFailures > 0 && includesTheTable()) {
                lock(run.claim);
            }
            Object result = call.proceed();
            if (!transaction.isRollbackOnly() && includesTheTable()) {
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

    /** The method may have been routed to a tenant's database, and under JTA its pool may not enlist. */
    private boolean includesTheTable() {
        return joined(sql -> runs.claims.schema.isReachedBy(sql) && !Sql.call(sql.connection()::getAutoCommit));
    }

    private void end(CurrentRun run) throws InterruptedException {
        Claims.Locked row;
        try {
            row = lock(run.claim);
        } catch (DataAccessException e) {
            long recoverAfterNanos = runs.runtime.settings.recoverAfter().toNanos();
            boolean refusedByDatabase = e.getCause() != null;
            if (refusedByDatabase || System.nanoTime() - run.beganNanos > recoverAfterNanos) {
                retriesLockFirst = true;
            }
            throw e;
        }
        Optional<ClaimLane.Due> next = joined(sql -> runs.claims.end(sql, run.claim, row, null, null));
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                run.committed = status == STATUS_COMMITTED;
                next.ifPresent(runs.runtime::wake);
            }
        });
    }

    /**
     * Never waits inside the database. A caller that has moved or cancelled this timer may be waiting for a row that the
     * method has changed, and the database would settle that deadlock by aborting either. This way the run gives way.
     */
    private Claims.Locked lock(Execution claim) throws InterruptedException {
        long giveUpNanos = System.nanoTime() + LOCK_TIMEOUT.toNanos();
        while (true) {
            Optional<Claims.Locked> row = joined(sql -> runs.claims.lock(sql, claim, false));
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

    private <T> T joined(Function<Sql, T> work) {
        return runs.database.joined(runs.runtime.settings.statementTimeout(), work);
    }

    private static final class CurrentRun {

        final Execution claim;
        final long beganNanos = System.nanoTime();

        boolean committed;

        CurrentRun(Execution claim) {
            this.claim = claim;
        }
    }
}
