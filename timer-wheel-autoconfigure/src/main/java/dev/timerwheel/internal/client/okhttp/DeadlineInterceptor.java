package dev.timerwheel.internal.client.okhttp;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.HttpMethods;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.locks.ReentrantLock;
import okhttp3.Call;
import okhttp3.EventListener;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;

/**
 * Cancels a call at the deadline, until its body is closed. Thread-safe.
 *
 * <p>It holds the interrupt, which could break an HTTP/2 connection that other calls share. It comes after the
 * application's interceptors and throws no {@code IOException} at them, so that neither they nor an SDK retry.
 */
final class DeadlineInterceptor implements Interceptor {

    /** Has a call from its making until its headers have come, since {@code enqueue} runs it on another thread. */
    private final Map<Call, Wait> waits = Collections.synchronizedMap(new WeakHashMap<>());

    private final boolean guardsEveryBody;

    /** @param guardsEveryBody for a model, whose stream is sent from a thread that does not know the deadline */
    DeadlineInterceptor(boolean guardsEveryBody) {
        this.guardsEveryBody = guardsEveryBody;
    }

    /** Returns a client with the same settings, pool and dispatcher. */
    static OkHttpClient addTo(OkHttpClient client, BudgetHeader header) {
        if (client.interceptors().stream().anyMatch(DeadlineInterceptor.class::isInstance)) {
            return client; // derived from another bean
        }
        DeadlineInterceptor deadlines = new DeadlineInterceptor(false);
        EventListener.Factory listeners = client.eventListenerFactory();
        return client.newBuilder()
                .eventListenerFactory(call -> listeners.create(deadlines.noteLimit(call)))
                .addInterceptor(deadlines)
                // For each hop, since a private host may redirect to a public one.
                .addNetworkInterceptor(chain -> chain.proceed(deadlines.withBudget(chain, header)))
                .build();
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        Wait here = Deadline.waitFor("okhttp");
        Wait wait = here.isTimed() ? here : waits.getOrDefault(chain.call(), here);
        if (!wait.isTimed() && !guardsEveryBody) {
            return chain.proceed(chain.request());
        }
        return new Exchange(chain.call(), wait, wait != here).send(chain);
    }

    private Call noteLimit(Call call) {
        Wait wait = Deadline.waitFor("okhttp");
        if (wait.isTimed()) {
            wait.end(); // with no stop it holds nothing, in case the call is never run
            waits.put(call, wait);
        }
        return call;
    }

    private Request withBudget(Chain chain, BudgetHeader header) {
        Request request = chain.request();
        return Optional.ofNullable(waits.get(chain.call()))
                .flatMap(Wait::budget)
                .flatMap(left -> header.valueFor(request.url().toString(), left, request.headers(header.name())))
                .map(millis ->
                        request.newBuilder().header(header.name(), millis).build())
                .orElse(request);
    }

    /** One request and its body. */
    private final class Exchange {

        private final Call call;
        private final Wait wait;
        private final boolean enqueued;
        private final ReentrantLock reading = new ReentrantLock();

        Exchange(Call call, Wait wait, boolean enqueued) {
            this.call = call;
            this.wait = wait.holdInterrupt().onExpiry(call::cancel);
            this.enqueued = enqueued;
        }

        Response send(Chain chain) throws IOException {
            Request request = chain.request();
            wait.operation(Arrays.asList(request.method(), request.url(), request.body()));
            waits.put(call, wait);
            try {
                Response response = await(() -> {
                    if (HttpMethods.mayTakeEffect(request.method())) {
                        wait.mayTakeEffect();
                    }
                    return chain.proceed(request);
                });
                return response.newBuilder()
                        .body(guard(Objects.requireNonNull(response.body())))
                        .build();
            } catch (Throwable e) {
                wait.close();
                throw e;
            } finally {
                waits.remove(call);
            }
        }

        private ResponseBody guard(ResponseBody body) {
            ForwardingSource source = new ForwardingSource(body.source()) {
                @Override
                public long read(Buffer sink, long byteCount) throws IOException {
                    reading.lock();
                    try {
                        return await(() -> super.read(sink, byteCount));
                    } finally {
                        reading.unlock();
                    }
                }

                /** The SDKs close a model's stream from another thread, and would wait there for its reader. */
                @Override
                public void close() throws IOException {
                    if (!reading.tryLock()) {
                        call.cancel();
                        reading.lock();
                    }
                    try (wait) {
                        super.close();
                    } finally {
                        reading.unlock();
                    }
                }
            };
            return ResponseBody.create(Okio.buffer(source), body.contentType(), body.contentLength());
        }

        private <T> T await(TimedCall<T, IOException> step) throws IOException {
            try {
                return wait.call(step);
            } catch (WheelTimeoutException timeout) {
                if (enqueued) {
                    // Anything else would end the dispatcher's thread.
                    throw (IOException) new InterruptedIOException(timeout.getMessage()).initCause(timeout);
                }
                throw timeout;
            }
        }
    }
}
