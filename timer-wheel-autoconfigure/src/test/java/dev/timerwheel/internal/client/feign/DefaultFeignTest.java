package dev.timerwheel.internal.client.feign;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class DefaultFeignTest extends FeignContract {

    @Override
    String[] properties() {
        return new String[] {"spring.cloud.openfeign.httpclient.hc5.enabled=false"};
    }

    @Override
    String shortfall() {
        return "HttpURLConnection cannot be closed";
    }
}
