package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.internal.Classes;

/** Which of the optional libraries the application has. */
final class Libraries {

    static final boolean SPRING_JDBC = Classes.isPresent("org.springframework.jdbc.datasource.ConnectionProxy");
    static final boolean HIKARI = Classes.isPresent("com.zaxxer.hikari.HikariDataSource");
    static final boolean POSTGRES = Classes.isPresent("org.postgresql.PGConnection");
    static final boolean MARIADB = Classes.isPresent("org.mariadb.jdbc.Connection");
    static final boolean MYSQL = Classes.isPresent("com.mysql.cj.jdbc.JdbcConnection");

    private Libraries() {}
}
