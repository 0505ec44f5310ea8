package dev.timerwheel.internal.client.mail;

import com.icegreen.greenmail.user.MessageDeliveryHandler;
import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import dev.timerwheel.support.Relay;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** GreenMail on loopback, behind a relay. It takes a mail to {@link #HANGING}, and never says so. */
public final class MailServer implements AutoCloseable {

    public static final String HANGING = "hanging@shop.test";

    static {
        // Else Jakarta Mail searches the tests' long class path for it, several times for each mail.
        System.setProperty("jakarta.mail.util.StreamProvider", "org.eclipse.angus.mail.util.MailStreamProvider");
    }

    private final GreenMail server;
    private final Relay relay;
    private final Map<String, Long> received = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /** @param protocol smtp or smtps */
    public MailServer(String protocol) {
        ServerSetup setup = new ServerSetup(0, "127.0.0.1", protocol);
        setup.setServerStartupTimeout(30_000);
        server = new GreenMail(setup);
        server.start();
        MessageDeliveryHandler mailboxes = server.getUserManager().getMessageDeliveryHandler();
        server.getUserManager().setMessageDeliveryHandler((mail, recipient) -> {
            received.merge(recipient.getEmail(), 1L, Long::sum);
            if (recipient.getEmail().equals(HANGING)) {
                awaitClose();
            }
            return mailboxes.handle(mail, recipient);
        });
        relay = Relay.to("127.0.0.1", (setup.isSecure() ? server.getSmtps() : server.getSmtp()).getPort());
    }

    public Relay relay() {
        return relay;
    }

    public long received(String recipient) {
        return received.getOrDefault(recipient, 0L);
    }

    /** Returns Boot's properties for this server, with which the client looks up no name. */
    public String[] properties() {
        return new String[] {
            "spring.mail.host=127.0.0.1",
            "spring.mail.port=" + relay.port(),
            "spring.mail.properties.mail.from=shop@shop.test",
            "spring.mail.properties.mail.smtp.localhost=localhost"
        };
    }

    @Override
    public void close() {
        closed = true;
        Object deliveries = server.getManagers().getSmtpManager();
        synchronized (deliveries) {
            deliveries.notifyAll();
        }
        relay.close();
        server.stop();
    }

    /** GreenMail delivers under one monitor, which other mails need meanwhile. */
    private void awaitClose() {
        Object deliveries = server.getManagers().getSmtpManager();
        synchronized (deliveries) {
            try {
                while (!closed) {
                    deliveries.wait();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
