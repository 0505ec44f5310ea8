package dev.timerwheel.internal.client.jdbc;

import java.util.Set;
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

    /** Lends the same connection to any thread. */
    ANY_THREAD,

    /** May pick a tenant, or join a transaction, by the caller's thread. */
    UNKNOWN;

    private static final Set<String> FOR_ANY_THREAD = Set.of(
            "org.apache.commons.dbcp2.BasicDataSource",
            "org.apache.tomcat.jdbc.pool.DataSource",
            "org.springframework.jdbc.datasource.DriverManagerDataSource",
            "org.springframework.jdbc.datasource.SimpleDriverDataSource",
            "org.postgresql.ds.PGSimpleDataSource",
            "org.mariadb.jdbc.MariaDbDataSource",
            "com.mysql.cj.jdbc.MysqlDataSource",
            "org.h2.jdbcx.JdbcDataSource");

    static Lender of(Class<? extends DataSource> type) {
        if (WatchedDataSource.class.isAssignableFrom(type)) {
            return WATCHED;
        }
        if (FOR_ANY_THREAD.contains(type.getName())) {
            return ANY_THREAD;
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
