package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.client.http.Transport.Abort;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.StreamingHttpOutputMessage.Body;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/**
 * One blocking request under a deadline, from sending it to closing its response.
 *
 * <p>Some clients have a wait that only an interrupt ends. The hook gives one, in every mode, but only while the thread
 * is inside that client, and it is taken back before the application's code runs again.
 */
final class Exchange {

    static final String WAIT = "http";

    private final Deadline deadline;
    private final Thread caller = Thread.currentThread();
    private final Transport transport;
    private final Abort abortRequest;
    private final Deadline.Registration hook;

    // Guarded by this object's monitor.
    private Abort abort;
    private boolean interruptible;
    private boolean interrupted;

    private volatile boolean cut; // written under the monitor

    Exchange(Deadline deadline, ClientHttpRequest request) {
        ClientHttpRequest own = SpringField.BUFFERED_REQUEST.unwrap(request, ClientHttpRequest.class);
        this.deadline = deadline;
        this.transport = Transport.of(own);
        this.abortRequest = transport.sending(own, deadline);
        this.abort = abortRequest;
        this.hook = deadline.onExpiry(this::cut);
    }

    ClientHttpResponse send(ClientHttpRequest request) throws IOException {
        ClientHttpResponse response = null;
        try {
            enterClient();
            try {
                response = request.execute();
            } finally {
                leaveClient();
            }
            receive(SpringField.BUFFERED_RESPONSE.unwrap(response, ClientHttpResponse.class));
            return new DeadlineResponse(response, this);
        } catch (IOException | RuntimeException e) {
            end(response);
            deadline.check(e);
            throw e;
        }
    }

    /** Runs the application's code for an upload, which may read a channel that our interrupt would close. */
    void upload(Body body, OutputStream out) throws IOException {
        if (Thread.currentThread() != caller) {
            body.writeTo(out);
            return;
        }
        leaveClient();
        body.writeTo(out);
        enterClient();
    }

    /** Asks the hook and not the clock, since a body may be read long after its call has returned in time. */
    void failIfCut() throws InterruptedIOException {
        if (cut) {
            throw new InterruptedIOException("The deadline has passed");
        }
    }

    /** Returns whether closing the response would read the rest of its body with nothing to stop that. */
    boolean closeIsUnguarded() {
        return transport == Transport.SIMPLE;
    }

    /** Closes the response, if it came, and withdraws the hook. */
    void end(@Nullable ClientHttpResponse response) {
        try {
            // The caller may have been woken before the hook's turn came, and withdrawing it would not end it.
            if (cut || (response == null && deadline.isExpired())) {
                abortRequest.run();
            }
        } catch (IOException alreadyBroken) {
            // That ends the request just as well.
        } finally {
            // Closing reads the rest of the body, so it needs the hook too.
            try (hook) {
                if (response != null) {
                    response.close();
                }
            }
        }
    }

    private void receive(ClientHttpResponse response) throws IOException {
        Abort abortResponse = transport.receiving(response, abortRequest);
        synchronized (this) {
            abort = abortResponse;
            if (cut) {
                abort.run();
            }
        }
        failIfCut();
    }

    private synchronized void cut() throws IOException {
        cut = true;
        abort.run();
        // An interrupt that is there already is another's, and not ours to take back.
        if (interruptible && !caller.isInterrupted()) {
            interrupted = true;
            caller.interrupt();
        }
    }

    private synchronized void enterClient() throws InterruptedIOException {
        failIfCut();
        interruptible = transport.needsInterrupt;
    }

    private void leaveClient() {
        synchronized (this) {
            interruptible = false;
            if (!interrupted) {
                return;
            }
            interrupted = false;
        }
        // The hold gives back the interrupt that the call's own mode asks for.
        Deadline.Registration hold = Deadline.holdInterrupt();
        Thread.interrupted();
        hold.close();
    }
}
