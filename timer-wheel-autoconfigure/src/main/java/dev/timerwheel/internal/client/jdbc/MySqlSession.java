package dev.timerwheel.internal.client.jdbc;

import com.mysql.cj.Query;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.jdbc.ConnectionImpl;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.JdbcStatement;
import com.mysql.cj.jdbc.StatementImpl;
import dev.timerwheel.internal.client.PrivateField;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Driver;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.client.Client;
import org.mariadb.jdbc.client.impl.StandardClient;
import org.mariadb.jdbc.export.HaMode;
import org.mariadb.jdbc.export.SslMode;

/**
 * A session on MySQL or MariaDB, whose statement is cancelled by a {@code KILL} from a second connection. A balancer may
 * take that connection to another server, where the same id is a stranger's. So each session is asked once which server
 * it is on, and the second connection is asked too.
 */
abstract class MySqlSession {

    static final boolean MAY_BE_USED = Libraries.MYSQL || Libraries.MARIADB;

    /** For the second connection, which by default would wait for ever. */
    private static final int TIMEOUT_MILLIS = 10_000;

    /** By the driver's object for the session. */
    private static final Map<Object, Identity> IDENTITIES = Collections.synchronizedMap(new WeakHashMap<>());

    private static final String MULTI_HOST = "com.mysql.cj.jdbc.ha.MultiHostConnectionProxy";
    private static final PrivateField<Connection> CURRENT =
            new PrivateField<>(MULTI_HOST, "currentConnection", Connection.class);
    private static final PrivateField<Boolean> CLOSED = new PrivateField<>(MULTI_HOST, "isClosed", boolean.class);
    private static final PrivateField<Boolean> CLOSED_BY_USER =
            new PrivateField<>(MULTI_HOST, "closedExplicitly", boolean.class);
    private static final PrivateField<Socket> SOCKET =
            new PrivateField<>("org.mariadb.jdbc.client.impl.StandardClient", "socket", Socket.class);

    static @Nullable String shortfall() {
        return Stream.of(CURRENT, CLOSED, CLOSED_BY_USER, SOCKET)
                .map(PrivateField::whyMissing)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Returns null for another driver. It takes no lock, so any thread may call it while a statement runs. */
    static @Nullable MySqlSession of(Connection connection) throws SQLException {
        MySqlSession session = Libraries.MARIADB ? MariaDb.find(connection) : null;
        return session == null && Libraries.MYSQL ? ConnectorJ.find(connection) : session;
    }

    /** Call it before a statement is sent. Returns false if the connection may move to another server. */
    static boolean identifyServer(Connection connection) {
        try {
            MySqlSession session = of(connection);
            if (session != null && session.identity() == null) {
                Identity identity = Identity.of(session.physical());
                // A proxy that speaks the protocol has ids of its own, and itself takes a KILL to the right server.
                IDENTITIES.put(
                        session.key(), identity.id == session.id() ? identity : new Identity(session.id(), null));
            }
            return session == null || session.hasOneHost();
        } catch (SQLException | RuntimeException e) {
            LogFactory.getLog(MySqlSession.class).debug("Cannot tell which server a connection is on", e);
            return false;
        }
    }

    /** @param what {@code QUERY} or {@code CONNECTION} */
    void kill(String what, @Nullable Statement statement) throws SQLException {
        Identity busy = identity();
        try (Connection second = connectAgain();
                Statement kill = second.createStatement()) {
            if (busy == null || (busy.server != null && !busy.server.equals(Identity.of(second).server))) {
                throw new OtherServerException();
            }
            kill.execute("KILL " + what + " " + busy.id);
        }
    }

    abstract void abort() throws SQLException;

    abstract Connection physical();

    abstract Object key();

    abstract long id();

    abstract boolean hasOneHost();

    abstract Connection connectAgain() throws SQLException;

    private @Nullable Identity identity() {
        Identity known = IDENTITIES.get(key());
        return known != null && known.id == id() ? known : null;
    }

    /** No KILL was sent. */
    static final class OtherServerException extends SQLException {

        private static final long serialVersionUID = 1;

        OtherServerException() {
            super("The connection for the cancel may have reached another server than the statement");
        }
    }

    /** @param server null if there is no telling, and no need to */
    private record Identity(long id, @Nullable String server) {

        static Identity of(Connection connection) throws SQLException {
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery(
                            "select connection_id(), concat_ws(':', @@hostname, @@port, @@server_id)")) {
                row.next();
                return new Identity(row.getLong(1), row.getString(2));
            } catch (SQLException e) {
                if (connection.isClosed()) {
                    throw e;
                }
                // A server that only imitates MySQL.
                return new Identity(-1, null);
            }
        }
    }

    /** With several hosts its connection is a chain of proxies, whose every method waits for the running statement. */
    private static final class ConnectorJ extends MySqlSession {

        private final List<Object> proxies = new ArrayList<>(0);
        private final JdbcConnection physical;

        private ConnectorJ(JdbcConnection outermost) {
            JdbcConnection connection = outermost;
            while (connection instanceof Proxy
                    && CURRENT.get(Proxy.getInvocationHandler(connection)) instanceof JdbcConnection current) {
                proxies.add(Proxy.getInvocationHandler(connection));
                connection = current;
            }
            physical = connection;
        }

        static @Nullable MySqlSession find(Connection connection) throws SQLException {
            JdbcConnection own = Drivers.unwrap(connection, JdbcConnection.class);
            return own == null ? null : new ConnectorJ(own);
        }

        @Override
        void kill(String what, @Nullable Statement statement) throws SQLException {
            // As its own cancel does, so that a batch does not go on to its next part.
            if (statement != null
                    && hasOneHost()
                    && statement.unwrap(JdbcStatement.class) instanceof StatementImpl own) {
                own.setCancelStatus(Query.CancelStatus.CANCELED_BY_USER);
            }
            super.kill(what, statement);
        }

        @Override
        void abort() throws SQLException {
            for (Object proxy : proxies) {
                // Or it would take the closed socket as a reason to connect again, on the caller's thread.
                CLOSED_BY_USER.set(proxy, true);
                CLOSED.set(proxy, true);
            }
            physical.abortInternal();
        }

        @Override
        Connection physical() {
            return physical;
        }

        @Override
        Object key() {
            return physical.getSession();
        }

        @Override
        long id() {
            return physical.getId();
        }

        @Override
        boolean hasOneHost() {
            return proxies.isEmpty();
        }

        @Override
        Connection connectAgain() throws SQLException {
            HostInfo host = physical.getSession().getHostInfo();
            Map<String, String> properties = new HashMap<>(host.getHostProperties());
            properties.put("connectTimeout", String.valueOf(TIMEOUT_MILLIS));
            properties.put("socketTimeout", String.valueOf(TIMEOUT_MILLIS));
            return ConnectionImpl.getInstance(
                    new HostInfo(host, host.getHost(), host.getPort(), host.getUser(), host.getPassword(), properties));
        }
    }

    private static final class MariaDb extends MySqlSession {

        private final org.mariadb.jdbc.Connection physical;
        private final Client client;

        private MariaDb(org.mariadb.jdbc.Connection physical) {
            this.physical = physical;
            this.client = physical.getClient();
        }

        static @Nullable MySqlSession find(Connection connection) throws SQLException {
            org.mariadb.jdbc.Connection own = Drivers.unwrap(connection, org.mariadb.jdbc.Connection.class);
            return own == null ? null : new MariaDb(own);
        }

        /** Its abort first connects anew, and then waits for the blocked read, so on a silent network it frees nobody. */
        @Override
        void abort() throws SQLException {
            // A client with failover would take the closed socket as a reason to connect again.
            Socket socket = hasOneHost() ? SOCKET.get(client) : null;
            if (socket != null) {
                try {
                    socket.close();
                } catch (IOException e) {
                    throw new SQLException(e);
                }
                physical.close();
            } else {
                physical.abort(Runnable::run);
            }
        }

        @Override
        Connection physical() {
            return physical;
        }

        @Override
        Object key() {
            return client.getContext();
        }

        @Override
        long id() {
            return client.getContext().getThreadId();
        }

        @Override
        boolean hasOneHost() {
            return client.getClass() == StandardClient.class;
        }

        @Override
        Connection connectAgain() throws SQLException {
            Configuration settings = client.getContext().getConf();
            HostAddress host = client.getHostAddress();
            // The name may stand for several servers, but only the name fits a certificate.
            boolean byAddress = client.getSocketIp() != null && settings.sslMode() != SslMode.VERIFY_FULL;
            return Driver.connect(settings.toBuilder()
                    .haMode(HaMode.NONE)
                    .pool(false)
                    .addresses(byAddress ? HostAddress.from(client.getSocketIp(), host.port) : host)
                    .connectTimeout(TIMEOUT_MILLIS)
                    .socketTimeout(TIMEOUT_MILLIS)
                    .build());
        }
    }
}
