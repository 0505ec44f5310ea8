package dev.timerwheel.internal.client.jdbc;

import com.mysql.cj.Query;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.jdbc.ConnectionImpl;
import com.mysql.cj.jdbc.JdbcConnection;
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
import java.util.WeakHashMap;
import java.util.concurrent.locks.Lock;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Driver;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.client.Client;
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

    private static final String PROXY = "com.mysql.cj.jdbc.ha.MultiHostConnectionProxy";
    private static final String CLIENT = "org.mariadb.jdbc.client.impl.StandardClient";
    private static final PrivateField<Object> CURRENT = new PrivateField<>(PROXY, "currentConnection", Object.class);
    private static final PrivateField<Boolean> CLOSED = new PrivateField<>(PROXY, "isClosed", boolean.class);
    private static final PrivateField<Boolean> FOR_GOOD = new PrivateField<>(PROXY, "closedExplicitly", boolean.class);
    private static final PrivateField<Socket> SOCKET = new PrivateField<>(CLIENT, "socket", Socket.class);

    /** By the driver's own connection. */
    private static final Map<Connection, Identity> IDENTITIES = Collections.synchronizedMap(new WeakHashMap<>());

    final Connection physical;
    final boolean hasOneHost;
    private final long id;

    private MySqlSession(Connection physical, long id, boolean hasOneHost) {
        this.physical = physical;
        this.id = id;
        this.hasOneHost = hasOneHost;
    }

    static @Nullable String shortfall() {
        return PrivateField.whyAnyIsMissing(CURRENT, CLOSED, FOR_GOOD, SOCKET);
    }

    /**
     * Returns null for another driver. Any thread may call it while a statement runs, but must do so before it asks for
     * any other driver: Connector/J may keep that question waiting until the statement ends.
     */
    static @Nullable MySqlSession of(Connection connection) throws SQLException {
        MySqlSession session = Libraries.MYSQL ? ConnectorJ.find(connection) : null;
        return session == null && Libraries.MARIADB ? MariaDb.find(connection) : session;
    }

    /** Call it before a statement is sent. Returns false if the connection may move to another server. */
    static boolean identifyServer(Connection connection) {
        try {
            MySqlSession session = of(connection);
            if (session == null) {
                return true;
            }
            if (session.identity() == null) {
                Identity asked = Identity.of(session.physical);
                // A proxy that speaks the protocol has ids of its own, and itself takes a KILL to the right server.
                IDENTITIES.put(session.physical, asked.id == session.id ? asked : new Identity(session.id, null));
            }
            session.prepareForAbort();
            return session.hasOneHost;
        } catch (SQLException | RuntimeException | LinkageError e) {
            LogFactory.getLog(MySqlSession.class).debug("Cannot tell which server a connection is on", e);
            return false;
        }
    }

    /**
     * Kills nothing if the second connection may be on another server. The next attempt may have more luck.
     *
     * @param what {@code QUERY} or {@code CONNECTION}
     */
    void kill(String what, @Nullable Statement statement) throws SQLException {
        Identity busy = identity();
        try (Connection second = connectAgain();
                Statement kill = second.createStatement()) {
            if (busy != null && (busy.server == null || busy.server.equals(Identity.of(second).server))) {
                kill.execute("KILL " + what + " " + id);
            }
        }
    }

    /** Called by the thread that uses the connection, outside the driver. */
    void prepareForAbort() {}

    abstract void abort() throws SQLException;

    abstract Connection connectAgain() throws SQLException;

    private @Nullable Identity identity() {
        Identity known = IDENTITIES.get(physical);
        // A driver that has connected again has another id.
        return known != null && known.id == id ? known : null;
    }

    /** @param server null if there is no telling, or no need to */
    private record Identity(long id, @Nullable String server) {

        static Identity of(Connection connection) throws SQLException {
            String query = "select connection_id(), concat_ws(':', @@hostname, @@port, @@server_id)";
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery(query)) {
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

        private final JdbcConnection own;
        private final List<Object> proxies;

        private ConnectorJ(JdbcConnection own, List<Object> proxies) {
            super(own, own.getId(), proxies.isEmpty());
            this.own = own;
            this.proxies = proxies;
        }

        static @Nullable MySqlSession find(Connection connection) throws SQLException {
            JdbcConnection own = Drivers.unwrap(connection, JdbcConnection.class);
            List<Object> proxies = new ArrayList<>(0);
            while (own instanceof Proxy
                    && CURRENT.get(Proxy.getInvocationHandler(own)) instanceof JdbcConnection next) {
                proxies.add(Proxy.getInvocationHandler(own));
                own = next;
            }
            return own == null ? null : new ConnectorJ(own, proxies);
        }

        @Override
        void kill(String what, @Nullable Statement statement) throws SQLException {
            if (statement != null && hasOneHost && statement.isWrapperFor(StatementImpl.class)) {
                // As its own cancel does, so that a batch does not go on to its next part.
                statement.unwrap(StatementImpl.class).setCancelStatus(Query.CancelStatus.CANCELED_BY_USER);
            }
            super.kill(what, statement);
        }

        @Override
        void prepareForAbort() {
            if (proxies.size() > 1) {
                ReplicationLock.share(proxies.get(0), proxies.get(1));
            }
        }

        @Override
        void abort() throws SQLException {
            for (Object proxy : proxies) {
                // Or it would take the closed socket as a reason to connect again, on the caller's thread.
                FOR_GOOD.set(proxy, true);
                CLOSED.set(proxy, true);
            }
            own.abortInternal();
        }

        @Override
        Connection connectAgain() throws SQLException {
            HostInfo host = own.getSession().getHostInfo();
            Map<String, String> properties = new HashMap<>(host.getHostProperties());
            properties.put("connectTimeout", String.valueOf(TIMEOUT_MILLIS));
            properties.put("socketTimeout", String.valueOf(TIMEOUT_MILLIS));
            return ConnectionImpl.getInstance(
                    new HostInfo(host, host.getHost(), host.getPort(), host.getUser(), host.getPassword(), properties));
        }
    }

    /**
     * A replication connection of Connector/J is two proxies. Its {@code close} locks the outer one first, and its
     * statements the inner one. So a pool that closes it after an abort would deadlock with the borrower.
     */
    private static final class ReplicationLock {

        /** Connector/J 8 lacks it, which is worth a warning only where replication is used. */
        private static final PrivateField<Lock> LOCK = new PrivateField<>(PROXY, "lock", Lock.class);

        static void share(Object outer, Object inner) {
            LOCK.set(inner, LOCK.get(outer));
        }
    }

    private static final class MariaDb extends MySqlSession {

        private final Client client;

        private MariaDb(Connection own, Client client) {
            super(
                    own,
                    client.getContext().getThreadId(),
                    client.getClass().getName().equals(CLIENT));
            this.client = client;
        }

        static @Nullable MySqlSession find(Connection connection) throws SQLException {
            org.mariadb.jdbc.Connection own = Drivers.unwrap(connection, org.mariadb.jdbc.Connection.class);
            return own == null ? null : new MariaDb(own, own.getClient());
        }

        /** Its abort first connects anew, and then waits for the blocked read, so on a silent network it frees nobody. */
        @Override
        void abort() throws SQLException {
            // A client with failover would take the closed socket as a reason to connect again.
            Socket socket = hasOneHost ? SOCKET.get(client) : null;
            if (socket == null) {
                physical.abort(Runnable::run);
                return;
            }
            try (physical) {
                socket.close();
            } catch (IOException e) {
                throw new SQLException(e);
            }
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
