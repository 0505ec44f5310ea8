package dev.timerwheel.internal.client.webclient;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.Caller;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** What a connector does when a stop meets it at a bad moment, which a real one does too seldom for a test. */
class DeadlineFiltersTest {

    private static final Duration LIMIT = Duration.ofMillis(100);

    @AutoClose
    private final TimerWheel wheel = TimerWheel.builder().build();

    /** As Jetty's does while it sets the exchange up. */
    @Test
    void callerIsReleasedFromAConnectorWhoseCancelThrows() {
        Subscription broken = new Subscription() {
            @Override
            public void request(long n) {}

            @Override
            public void cancel() {
                throw new IllegalStateException("not set up yet");
            }
        };

        timeOutOn(Mono.fromDirect(subscriber -> subscriber.onSubscribe(broken)));
    }

    /** Netty keeps a reference of its own while it emits. */
    @Test
    void bufferThatComesTooLateIsReleasedOnce() {
        // Only the first: after a failure Spring subscribes again, which a connector refuses.
        CompletableFuture<Subscriber<? super DataBuffer>> reader = new CompletableFuture<>();
        Flux<DataBuffer> body = Flux.from(subscriber -> {
            reader.complete(subscriber);
            subscriber.onSubscribe(Operators.emptySubscription());
        });
        while (!reader.isDone()) { // on a busy machine the limit can pass before that
            timeOutOn(Mono.just(ClientResponse.create(HttpStatus.OK).body(body).build()));
        }
        ByteBuf late = UnpooledByteBufAllocator.DEFAULT.heapBuffer().retain();

        reader.join().onNext(new NettyDataBufferFactory(UnpooledByteBufAllocator.DEFAULT).wrap(late));

        assertThat(late.refCnt()).isOne();
    }

    private void timeOutOn(Mono<ClientResponse> answer) {
        Mono<String> call = new DeadlineFilters(BudgetHeader.NONE)
                .addTo(WebClient.builder().exchangeFunction(request -> answer).build())
                .get()
                .retrieve()
                .bodyToMono(String.class);
        new Caller(TimeoutMode.COOPERATIVE, false).timesOut(new TimerTemplate(wheel), LIMIT, call::block);
    }
}
