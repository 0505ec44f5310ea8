package dev.timerwheel.internal.client.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import jakarta.mail.Authenticator;
import jakarta.mail.PasswordAuthentication;
import jakarta.mail.Session;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.SocketFactory;
import org.eclipse.angus.mail.util.MailSSLSocketFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.InputStreamSource;
import org.springframework.mail.MailAuthenticationException;
import org.springframework.mail.MailSendException;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;
import org.springframework.mail.javamail.MimeMessageHelper;
import org.springframework.util.ClassUtils;

/** Boot's own sender, and a real SMTP server. */
@Tag("slow")
class MailTest extends ClientContract {

    private static final String CUSTOMER = "customer@shop.test";
    private static final String LATE = "late@shop.test";

    private final MailServer server = new MailServer("smtp");
    private final MailServer tls = new MailServer("smtps");
    private final OwnSockets sockets = new OwnSockets();
    private ConfigurableApplicationContext application;
    private JavaMailSenderImpl sender;

    @BeforeAll
    void start() {
        String boot4 = "org.springframework.boot.mail.autoconfigure.MailSenderAutoConfiguration";
        String boot3 = "org.springframework.boot.autoconfigure.mail.MailSenderAutoConfiguration";
        application = StoreApplication.start(
                ClassUtils.resolveClassName(ClassUtils.isPresent(boot4, null) ? boot4 : boot3, null),
                server.properties());
        sender = application.getBean(JavaMailSenderImpl.class);
        sender.getJavaMailProperties().put("mail.smtp.socketFactory", sockets);
    }

    @AfterEach
    void everyConnectionIsClosed() {
        relay().comeBack();
        tls.relay().comeBack();
        eventually().until(() -> relay().openConnections() + tls.relay().openConnections() == 0);
        assertThat(server.received(LATE) + tls.received(LATE)).as("late mails").isZero();
    }

    @AfterAll
    void stop() {
        try (server;
                tls) {
            application.close();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void mailThatWasStoppedBeforeItsEndNeverArrives(Caller caller) {
        for (String command : new String[] {"EHLO", "MAIL FROM", "DATA"}) {
            relay().fallSilentOn(command);
            WheelTimeoutException timeout = caller.timesOut(timers(), LIMIT, () -> sender.send(mailTo(LATE)));
            assertThat(timeout.mayHaveTakenEffect()).isFalse();
            everyConnectionIsClosed();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void restOfABatchIsNotSent(Caller caller) {
        caller.timesOut(timers(), LIMIT, () -> sender.send(mailTo(MailServer.HANGING), mailTo(LATE)));

        relay().fallSilentOn("NOOP");
        caller.timesOut(timers(), LIMIT, () -> sender.send(mailTo(CUSTOMER), mailTo(LATE)));
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void callerLeavesAServerThatDoesNotSayGoodbye(Caller caller) {
        relay().fallSilentOn("QUIT");
        caller.timesOut(timers(), LIMIT, this::quickCall);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void tlsIsStoppedInItsHandshakeAndInABlockedWrite(Caller caller) throws Exception {
        JavaMailSenderImpl secure = tlsSender(Map.of("mail.smtps.ssl.socketFactory", trusting("127.0.0.1")));
        timers().run(HANG, () -> secure.send(mailTo(CUSTOMER)));

        tls.relay().fallSilent();
        caller.timesOut(timers(), LIMIT, () -> secure.send(mailTo(LATE)));
        eventually().until(() -> tls.relay().openConnections() == 0);
        tls.relay().comeBack();

        MimeMessage large = secure.createMimeMessage();
        MimeMessageHelper parts = new MimeMessageHelper(large, true);
        parts.setTo(LATE);
        parts.setText("Your catalogue");
        parts.addAttachment("catalogue.bin", endlessAfterSilencing(tls.relay()));
        large.saveChanges();
        Caller.onceInTime(
                ROOMY,
                limit -> caller.timesOut(timers(), limit, () -> secure.send(large)),
                timeout -> tls.relay().isSilent());
    }

    @Test
    void trustStaysAsItWasSet() throws Exception {
        JavaMailSenderImpl trusting = tlsSender(Map.of("mail.smtps.ssl.trust", "127.0.0.1"));
        timers().run(HANG, () -> trusting.send(mailTo(CUSTOMER)));

        for (Map<String, ?> distrust :
                List.of(Map.<String, Object>of(), Map.of("mail.smtps.ssl.socketFactory", trusting("other.test")))) {
            JavaMailSenderImpl wary = tlsSender(distrust);
            assertThatThrownBy(() -> timers().run(HANG, () -> wary.send(mailTo(LATE))))
                    .isInstanceOf(MailSendException.class);
        }
    }

    @Test
    void shorterTimeoutStaysInPropertiesThatWereSetLater() {
        JavaMailSenderImpl own = bean(new JavaMailSenderImpl(), "own");
        own.setHost("127.0.0.1");
        own.setPort(relay().port());
        own.setJavaMailProperties(properties(Map.of()));
        Caller.all().get(0).timesOut(timers(), LIMIT, () -> own.send(mailTo(MailServer.HANGING)));

        own.setJavaMailProperties(properties(Map.of("mail.smtp.timeout", "100")));
        relay().fallSilent();
        assertThatThrownBy(() -> timers().run(HANG, () -> own.send(mailTo(LATE))))
                .hasRootCauseInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void authenticatorOfTheSessionIsAsked() {
        JavaMailSenderImpl own = new JavaMailSenderImpl();
        own.setHost("127.0.0.1");
        own.setPort(relay().port());
        AtomicInteger asked = new AtomicInteger();
        own.setSession(Session.getInstance(properties(Map.of("mail.smtp.auth", "true")), new Authenticator() {
            @Override
            protected PasswordAuthentication getPasswordAuthentication() {
                asked.incrementAndGet();
                return new PasswordAuthentication("nobody", "wrong");
            }
        }));
        JavaMailSenderImpl reached = bean(own, "own");

        assertThatThrownBy(() -> timers().run(HANG, () -> reached.send(mailTo(LATE))))
                .isInstanceOf(MailAuthenticationException.class);
        assertThat(asked).hasValue(1);
    }

    @Test
    void endpointTellsWhichSendersAreReached() {
        assertThat(StoreApplication.surveyed(application, ClientKind.MAIL))
                .containsExactly(new Client("mailSender", null));

        JavaMailSender other = mock(JavaMailSender.class);
        assertThat(bean(other, "other")).isSameAs(other);
    }

    @Override
    protected TimerTemplate timers() {
        return application.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return server.relay();
    }

    @Override
    protected void quickCall() {
        long before = server.received(CUSTOMER);
        sender.send(mailTo(CUSTOMER));
        assertThat(server.received(CUSTOMER)).isGreaterThan(before);
    }

    @Override
    protected void hangingCall() {
        sender.send(mailTo(MailServer.HANGING));
    }

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    @Override
    protected long hangingCallsReceived() {
        return server.received(MailServer.HANGING);
    }

    @Override
    protected long hangingCallsRunning() {
        return relay().openConnections();
    }

    @Override
    protected void assertSettingsApply() {
        int before = sockets.made.get();
        quickCall();
        assertThat(sockets.made).hasValueGreaterThan(before);
        assertThat(sockets.readTimeoutAtClose).isZero();
    }

    private static SimpleMailMessage mailTo(String recipient) {
        SimpleMailMessage mail = new SimpleMailMessage();
        mail.setTo(recipient);
        mail.setSubject("Your order");
        mail.setText("Thank you");
        return mail;
    }

    private static InputStreamSource endlessAfterSilencing(Relay relay) {
        return () -> new InputStream() {
            @Override
            public int read() {
                return 0;
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
                if (relay.openConnections() > 0) {
                    relay.fallSilent();
                }
                return length;
            }
        };
    }

    private static MailSSLSocketFactory trusting(String host) throws Exception {
        MailSSLSocketFactory factory = new MailSSLSocketFactory();
        factory.setTrustedHosts(host);
        return factory;
    }

    private JavaMailSenderImpl tlsSender(Map<String, ?> settings) {
        JavaMailSenderImpl secure = new JavaMailSenderImpl();
        secure.setProtocol("smtps");
        secure.setHost("127.0.0.1");
        secure.setPort(tls.relay().port());
        secure.setJavaMailProperties(properties(settings));
        return bean(secure, "secure");
    }

    private static Properties properties(Map<String, ?> settings) {
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "mail.from", "shop@shop.test",
                "mail.smtp.localhost", "localhost",
                "mail.smtps.localhost", "localhost",
                "mail.smtps.ssl.checkserveridentity", "false"));
        properties.putAll(settings);
        return properties;
    }

    @SuppressWarnings("unchecked") // a bean keeps its class
    private <T> T bean(T sender, String name) {
        return (T) application.getAutowireCapableBeanFactory().initializeBean(sender, name);
    }

    private static final class OwnSockets extends SocketFactory {

        final AtomicInteger made = new AtomicInteger();
        volatile int readTimeoutAtClose = -1;

        @Override
        public Socket createSocket() throws IOException {
            made.incrementAndGet();
            Socket socket = new Socket() {
                @Override
                public synchronized void close() throws IOException {
                    if (!isClosed()) {
                        readTimeoutAtClose = getSoTimeout();
                    }
                    super.close();
                }
            };
            socket.setTcpNoDelay(true);
            return socket;
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
            throw new UnsupportedOperationException();
        }
    }
}
