package dev.timerwheel.jdbc;

import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Has the connections of one data source watched. Thread-safe. */
final class DataSourceAdvice implements MethodInterceptor {

    private final Executor cancelExecutor;

    DataSourceAdvice(Executor cancelExecutor) {
        this.cancelExecutor = cancelExecutor;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (invocation.getMethod().getName().equals("getConnection")) {
            // On an interrupted virtual thread, the pool's validation would break every connection that it tried.
            Execution.refuseIfExpired(Deadline.current().orElse(null));
            Object result = invocation.proceed();
            return result instanceof Connection connection ? ConnectionWatch.watch(connection, cancelExecutor) : result;
        }
        // Methods such as evictConnection and shouldClose must recognise the connection that they are given.
        Object[] arguments = invocation.getArguments();
        if (arguments.length == 1 && arguments[0] instanceof Connection connection) {
            arguments[0] = ConnectionWatch.unwatched(connection);
        }
        return invocation.proceed();
    }
}
