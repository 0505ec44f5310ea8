package dev.timerwheel.internal.client.mail;

import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.client.UnreachableException;
import jakarta.mail.NoSuchProviderException;
import jakarta.mail.Provider;
import jakarta.mail.Session;
import java.net.Socket;
import java.util.Objects;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;

/** Has the session of a {@link JavaMailSender} make a {@link DeadlineTransport} in place of Angus Mail's own. */
@ConditionalOnClass(name = {"org.springframework.mail.javamail.JavaMailSender", "jakarta.mail.Session"})
@ConditionalOnClient(ClientKind.MAIL)
public final class MailAdapter extends ClientAdapter<JavaMailSender> {

    private static final String SMTP = "org.eclipse.angus.mail.smtp.SMTPTransport";
    private static final String SMTPS = "org.eclipse.angus.mail.smtp.SMTPSSLTransport";

    static final PrivateField<Socket> SOCKET = new PrivateField<>(SMTP, "serverSocket", Socket.class);

    MailAdapter() {
        super(ClientKind.MAIL, JavaMailSender.class);
    }

    @Override
    protected Object adapt(JavaMailSender bean) {
        if (!(bean instanceof JavaMailSenderImpl sender)) {
            throw new UnreachableException("It is no JavaMailSenderImpl. If it sends through a bean, see that bean");
        }
        PrivateField.require(SOCKET);
        // The application may give the sender new properties at any time, and with them a new session.
        Object proxy = SameClassProxy.of(sender, invocation -> {
            if (invocation.getMethod().getName().equals("send")) {
                replaceTransport(sender);
            }
            return invocation.proceed();
        });
        if (!replaceTransport(sender)) {
            throw new UnreachableException("Its transport is not the SMTP transport of Angus Mail");
        }
        return proxy;
    }

    /** Returns whether the sender's transport is ours now. */
    private static boolean replaceTransport(JavaMailSenderImpl sender) {
        Session session = sender.getSession();
        String protocol = Objects.requireNonNullElse(
                sender.getProtocol(), session.getProperties().getProperty("mail.transport.protocol", "smtp"));
        try {
            String transport = session.getProvider(protocol).getClassName();
            if (transport.equals(SMTP) || transport.equals(SMTPS)) {
                session.setProvider(new Provider(
                        Provider.Type.TRANSPORT, protocol, DeadlineTransport.class.getName(), "Timer Wheel", null));
                return true;
            }
            // By name, since our class does not load without Angus Mail.
            return transport.startsWith(MailAdapter.class.getPackageName());
        } catch (NoSuchProviderException unknownProtocol) {
            return false;
        }
    }
}
