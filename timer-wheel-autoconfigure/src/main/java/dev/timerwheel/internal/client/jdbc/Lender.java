package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.internal.tx.WatchedResource;
import java.util.Set;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.aop.SpringProxy;
import org.springframework.util.ClassUtils;

/** The kinds of data source, by what a borrow from one may depend on. */
enum Lender {

    /** Ours: it bounds the borrow itself. */
    WATCHED,

    /** Spring's router, which picks a target by the caller's thread and adds nothing to the borrow. */
    ROUTER,

    HIKARI,

    /** A subclass with a borrow of its own, which may read the caller's thread-locals. */
    HIKARI_SUBCLASS,

    /** Another pool that lends the same connection to any thread. */
    POOL,

    /** Makes a new connection, alike for any thread. */
    DRIVER,

    /** May pick a tenant, or join a transaction, by the caller's thread. */
    UNKNOWN;

    private static final Pattern POOLS = Pattern.compile("org.apache.commons.dbcp2.BasicDataSource"
            + "|org.apache.tomcat.jdbc.pool.DataSource|com.alibaba.druid.*.DruidDataSource(Wrapper)?");

    private static final Set<String> DRIVERS = Set.of(
            "org.springframework.jdbc.datasource.DriverManagerDataSource",
            "org.springframework.jdbc.datasource.SimpleDriverDataSource",
            "org.postgresql.ds.PGSimpleDataSource",
            "org.mariadb.jdbc.MariaDbDataSource",
            "com.mysql.cj.jdbc.MysqlDataSource",
            "org.h2.jdbcx.JdbcDataSource");

    private static final ClassValue<Lender> BY_CLASS = new ClassValue<>() {
        @Override
        protected Lender computeValue(Class<?> type) {
            return decide(type);
        }
    };

    static Lender of(DataSource source) {
        return BY_CLASS.get(source.getClass());
    }

    boolean isPool() {
        return this == HIKARI || this == HIKARI_SUBCLASS || this == POOL;
    }

    private static Lender decide(Class<?> type) {
        if (WatchedResource.class.isAssignableFrom(type)) {
            return WATCHED;
        }
        if (POOLS.matcher(type.getName()).matches()) {
            return POOL;
        }
        if (DRIVERS.contains(type.getName())) {
            return DRIVER;
        }
        String borrowsIn = ClassUtils.getMethod(type, "getConnection", new Class<?>[0])
                .getDeclaringClass()
                .getName();
        if (borrowsIn.equals("org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource")) {
            return ROUTER;
        }
        if (Libraries.HIKARI && Hikari.is(type) && !SpringProxy.class.isAssignableFrom(type)) {
            return borrowsIn.equals("com.zaxxer.hikari.HikariDataSource") ? HIKARI : HIKARI_SUBCLASS;
        }
        return UNKNOWN;
    }
}
