package dev.timerwheel.internal.client.jdbc;

import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.jdbc.ConnectionImpl;
import com.mysql.cj.jdbc.JdbcConnection;
import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.client.impl.StandardClient;
import org.postgresql.PGConnection;
import org.springframework.beans.DirectFieldAccessor;

/** Cancels and aborts in the way that works for each driver. A driver's classes are touched only if it is there. */
final class Drivers {

    private Drivers() {}

    /** Stops what the connection is running. Returns whether it is certain that no later statement can be hit. */
    static boolean cancel(Connection connection, @Nullable Statement statement, Rule rule) throws SQLException {
        if (Libraries.POSTGRES && connection.isWrapperFor(PGConnection.class)) {
            // Its Statement.cancel acts only once for each execution, and not at all while a cursor fetches.
            connection.unwrap(PGConnection.class).cancelQuery();
            return true;
        }
        if (Libraries.MARIADB && connection.isWrapperFor(org.mariadb.jdbc.Connection.class)) {
            if (rule == Rule.AUTO_COMMITTED_BATCH) {
                // The server already has the later parts, and drops them only with the session, which this kills.
                connection.abort(Runnable::run);
                return false;
            }
            // Its Statement.cancel may hold the connection's lock for as long as the network is silent.
            connection.unwrap(org.mariadb.jdbc.Connection.class).cancelCurrentQuery();
            return true;
        }
        if (Libraries.MYSQL && connection.isWrapperFor(JdbcConnection.class)) {
            if (rule == Rule.AUTO_COMMITTED_BATCH) {
                // After a part that was cancelled, the driver may go on to the next.
                ConnectorJ.kill("CONNECTION", connection);
                return false;
            }
            if (rule == Rule.EXECUTE && statement != null) {
                statement.cancel();
            } else {
                ConnectorJ.kill("QUERY", connection);
            }
            return true;
        }
        if (statement == null) {
            return true;
        }
        statement.cancel();
        return false;
    }

    static void abort(Connection connection) throws SQLException {
        if (Libraries.MARIADB && connection.isWrapperFor(org.mariadb.jdbc.Connection.class)) {
            MariaDb.closeSocket(connection);
        }
        connection.abort(Runnable::run);
    }

    private static final class ConnectorJ {

        /** Its Statement.cancel does nothing for a streaming result, an updated row or a query of the metadata. */
        static void kill(String what, Connection connection) throws SQLException {
            JdbcConnection busy = connection.unwrap(JdbcConnection.class);
            HostInfo host = busy.getSession().getHostInfo();
            Map<String, String> properties = new HashMap<>(host.getHostProperties());
            // By default it would wait for ever.
            properties.put("connectTimeout", "10000");
            properties.put("socketTimeout", "10000");
            HostInfo impatient =
                    new HostInfo(host, host.getHost(), host.getPort(), host.getUser(), host.getPassword(), properties);
            try (Connection second = ConnectionImpl.getInstance(impatient);
                    Statement kill = second.createStatement()) {
                kill.execute("KILL " + what + " " + busy.getId());
            }
        }
    }

    private static final class MariaDb {

        /** Its abort first connects anew, and then waits for the blocked read, so on a silent network it frees nobody. */
        static void closeSocket(Connection connection) throws SQLException {
            Object client = connection.unwrap(org.mariadb.jdbc.Connection.class).getClient();
            try {
                // A client with failover would take the closed socket as a reason to connect again.
                if (client.getClass() == StandardClient.class
                        && new DirectFieldAccessor(client).getPropertyValue("socket") instanceof Socket socket) {
                    socket.close();
                }
            } catch (IOException | RuntimeException e) {
                LogFactory.getLog(Drivers.class).debug("Could not close the socket of a MariaDB connection", e);
            }
        }
    }
}
