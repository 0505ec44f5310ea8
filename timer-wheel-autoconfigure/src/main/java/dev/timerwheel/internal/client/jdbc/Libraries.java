package dev.timerwheel.internal.client.jdbc;

import org.springframework.util.ClassUtils;

/** Which of the optional libraries the application has. */
final class Libraries {

    static final boolean SPRING_JDBC = isPresent("org.springframework.jdbc.datasource.ConnectionProxy");
    static final boolean HIKARI = isPresent("com.zaxxer.hikari.HikariDataSource");
    static final boolean POSTGRES = isPresent("org.postgresql.PGConnection");
    static final boolean MARIADB = isPresent("org.mariadb.jdbc.Connection");
    static final boolean MYSQL = isPresent("com.mysql.cj.jdbc.JdbcConnection");

    private Libraries() {}

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Libraries.class.getClassLoader());
    }
}
