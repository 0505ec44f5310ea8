package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.internal.tx.WatchedResource;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.SpringProxy;
import org.springframework.util.ReflectionUtils;

/** Has the borrows and the connections of one data source watched. Thread-safe. */
final class DataSourceAdvice implements MethodInterceptor {

    private static final Class<?>[] CREDENTIALS = {String.class, String.class};

    private final DataSource target;
    private final Graces graces;
    private final boolean hikari;

    DataSourceAdvice(DataSource target, Graces graces) {
        this.target = target;
        this.graces = graces;
        this.hikari = Libraries.HIKARI && Hikari.is(target.getClass()) && !(target instanceof SpringProxy);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        String name = invocation.getMethod().getName();
        @Nullable Object[] arguments = invocation.getArguments();
        if (name.equals("getConnection")
                && Connection.class.isAssignableFrom(invocation.getMethod().getReturnType())) {
            try {
                return borrow(invocation);
            } finally {
                // The first borrow starts the pool.
                showPool(((ProxyMethodInvocation) invocation).getProxy());
            }
        }
        if (arguments.length == 1) {
            if (name.equals("isWrapperFor") && WatchedResource.class.equals(arguments[0])) {
                return true;
            }
            // Methods such as evictConnection and shouldClose must recognise the connection that they are given.
            arguments[0] = JdbcWrapper.targetOf(arguments[0]);
        }
        return invocation.proceed();
    }

    void showPool(Object proxy) {
        if (hikari) {
            Hikari.showPool(target, proxy);
        }
    }

    private @Nullable Connection borrow(MethodInvocation invocation) throws SQLException {
        Method method = invocation.getMethod();
        @Nullable Object[] arguments = invocation.getArguments();
        Borrowing.Borrow borrow = source -> {
            if (arguments.length == 0) {
                return source.getConnection();
            }
            if (Arrays.equals(method.getParameterTypes(), CREDENTIALS)) {
                return source.getConnection((String) arguments[0], (String) arguments[1]);
            }
            // An overload of the bean's own class, which a router's target does not have.
            ReflectionUtils.makeAccessible(method);
            return (Connection) Objects.requireNonNull(JdbcProxy.invokeOn(target, method, arguments));
        };
        return Borrowing.borrow(target, borrow, method.getReturnType(), graces);
    }
}
