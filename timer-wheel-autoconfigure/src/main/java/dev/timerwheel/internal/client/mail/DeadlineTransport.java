package dev.timerwheel.internal.client.mail;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import jakarta.mail.Address;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.URLName;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import org.eclipse.angus.mail.smtp.SMTPTransport;
import org.eclipse.angus.mail.util.PropUtil;
import org.jspecify.annotations.Nullable;

/**
 * An SMTP connection that is reset at the deadline. A server drops a mail whose end it has not got.
 *
 * <p>It leaves the making of sockets alone. Angus Mail picks its TLS, its trust and its proxy by the class of a socket
 * factory, and connects again without the factory after a failure, so a factory of ours would change all of those.
 */
public final class DeadlineTransport extends SMTPTransport {

    /** Lets the deadline come before the socket's timeouts. */
    private static final long SLACK_MILLIS = 500;

    private final String prefix;

    private @Nullable Duration connectBudget; // set before the connect is handed to its thread
    private @Nullable Wait sending; // guarded by this object's monitor

    /** The session calls it. */
    public DeadlineTransport(Session session, URLName url) {
        super(session, url, url.getProtocol(), url.getProtocol().equals("smtps"));
        prefix = "mail." + url.getProtocol();
    }

    /** Runs elsewhere, since there is no socket to close until the look-up, the connect and a TLS handshake are over. */
    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // the helper thread takes the monitor
    public void connect(@Nullable String host, int port, @Nullable String user, @Nullable String password)
            throws MessagingException {
        try (Wait wait = openWait()) {
            connectBudget = wait.budget().orElse(null);
            wait.<Boolean, MessagingException>callElsewhere(
                    session,
                    () -> {
                        super.connect(host, port, user, password);
                        return true;
                    },
                    late -> reset());
        } catch (InterruptedException e) {
            reset();
            Thread.currentThread().interrupt();
            throw new MessagingException("Interrupted while connecting to " + host, e);
        }
    }

    /** Angus Mail has no timeouts by default, so a silent server would keep a helper thread for ever. */
    @Override
    protected synchronized boolean protocolConnect(String host, int port, String user, String password)
            throws MessagingException {
        if (connectBudget == null) {
            return super.protocolConnect(host, port, user, password);
        }
        Session own = session;
        Properties bounded = (Properties) own.getProperties().clone();
        for (String timeout : List.of(".connectiontimeout", ".timeout")) {
            int given = millis(timeout);
            long most = Math.min(given > 0 ? given : Integer.MAX_VALUE, connectBudget.toMillis() + SLACK_MILLIS);
            bounded.setProperty(prefix + timeout, Long.toString(most));
        }
        int readTimeoutMillis = millis(".timeout");
        session = Session.getInstance(bounded);
        try {
            boolean connected = super.protocolConnect(host, port, user, password);
            Socket socket = MailAdapter.SOCKET.get(this);
            if (socket != null) {
                socket.setSoTimeout(readTimeoutMillis);
            }
            return connected;
        } catch (SocketException e) {
            throw new MessagingException("The connection to " + host + " was closed", e);
        } finally {
            session = own;
        }
    }

    @Override
    public synchronized void sendMessage(Message message, Address[] recipients) throws MessagingException {
        try (Wait wait = openWait()) {
            if (wait.isLimited()) {
                wait.operation(Arrays.asList(message.getSubject(), Arrays.toString(recipients)));
            }
            sending = wait;
            wait.call(() -> {
                super.sendMessage(message, recipients);
                return true;
            });
        }
    }

    @Override
    protected void finishData() throws IOException, MessagingException {
        beforeEndOfMail();
        super.finishData();
    }

    @Override
    protected void finishBdat() throws IOException, MessagingException {
        beforeEndOfMail();
        super.finishBdat();
    }

    /** Asks the server. It throws no timeout, or the sender's next connection would count as clean-up. */
    @Override
    public synchronized boolean isConnected() {
        Wait wait = openWait();
        try (wait) {
            return super.isConnected();
        }
    }

    @Override
    public synchronized void close() throws MessagingException {
        Wait wait = openWait();
        try (wait) {
            super.close();
        }
    }

    private Wait openWait() {
        return Deadline.waitFor("mail").onExpiry(this::reset);
    }

    private void beforeEndOfMail() {
        if (sending != null) {
            sending.check();
            sending.mayTakeEffect();
        }
    }

    private int millis(String timeout) {
        return Math.max(0, PropUtil.getIntProperty(session.getProperties(), prefix + timeout, 0));
    }

    /** With no lingering, what is still buffered is not sent, and TLS does not wait for a write that is blocked. */
    private void reset() {
        try (Socket socket = MailAdapter.SOCKET.get(this)) {
            if (socket != null) {
                socket.setSoLinger(true, 0);
            }
        } catch (IOException closedAlready) {
            // Which is all that we want.
        }
    }
}
