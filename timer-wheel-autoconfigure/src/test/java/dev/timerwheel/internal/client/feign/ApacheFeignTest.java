package dev.timerwheel.internal.client.feign;

import dev.timerwheel.internal.client.Caller;
import feign.Response;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class ApacheFeignTest extends FeignContract {

    @Override
    String[] properties() {
        return new String[] {"spring.cloud.openfeign.httpclient.max-connections-per-route=" + poolSize()};
    }

    @Override
    String shortfall() {
        return "none";
    }

    @Override
    protected boolean isOnApache5() {
        return true;
    }

    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize();
    }

    @Override
    protected AutoCloseable exhaustPool() {
        List<Response> held = Stream.generate(() -> timers().call(Caller.PATIENCE, remote::held))
                .limit(poolSize())
                .toList();
        return () -> {
            service.finishHeld();
            held.forEach(Response::close);
        };
    }
}
