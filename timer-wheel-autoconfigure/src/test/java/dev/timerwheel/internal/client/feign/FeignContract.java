package dev.timerwheel.internal.client.feign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimedRun;
import dev.timerwheel.internal.client.http.HttpContract;
import dev.timerwheel.internal.client.http.OtherService;
import feign.Response;
import feign.Retryer;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;

/** A {@code @FeignClient} with a retryer whose back-off is long. */
abstract class FeignContract extends HttpContract {

    Remote remote;

    private ApplicationContext context;

    abstract String[] properties();

    /** Returns how the survey's reason begins, or "none". */
    abstract String shortfall();

    @BeforeAll
    void startApplication() {
        context = start(new SpringApplicationBuilder(Application.class)
                .properties("test.with=cloud", "spring.cloud.openfeign.client.config.default.connect-timeout=60000")
                .properties("spring.cloud.openfeign.client.config.default.read-timeout=60000")
                .properties(properties()));
        remote = context.getBean(Remote.class);
    }

    @Test
    void surveyTellsWhatTheClientCannotDo() {
        assertThat(context.getBean(FeignSurvey.class).clients()).singleElement().satisfies(client -> {
            assertThat(client.bean()).isEqualTo(Remote.class.getName());
            assertThat(Objects.toString(client.shortfall(), "none")).startsWith(shortfall());
        });
    }

    @Test
    void smallerBudgetOfTheRequestStays() {
        assertThat(timers().call(HANG, () -> remote.header("50"))).isEqualTo("[50]");
    }

    @Test
    void queryIsSentAsItIsWithoutADeadline() {
        String text = "a b&c=/%ä";
        assertThat(timers().call(HANG, () -> remote.echo(text))).isEqualTo(remote.echo(text));
    }

    @Test
    void retryIsToldFromCleanUpByItsBody() {
        assertRetryIsToldFromCleanUpByItsBody();
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        Response response = remote.held();
        return () -> {
            service.finishHeld();
            try (response) {
                assertThat(response.body().asInputStream()).hasContent("held");
            }
        };
    }

    @Override
    protected String get(String path) {
        return path.startsWith("/header") ? remote.header(null) : remote.get(path.substring(1));
    }

    @Override
    protected String post(String path, String body) {
        return remote.post(path.substring(1), body);
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        Map<String, TimedRun<?>> waits = super.otherWaits();
        waits.put("a retry", () -> post("/busy", "order"));
        return waits;
    }

    @FeignClient(name = "remote", url = "${service.url}")
    interface Remote {

        @GetMapping("/{path}")
        String get(@PathVariable String path);

        @PostMapping("/{path}")
        String post(@PathVariable String path, @RequestBody String body);

        @GetMapping("/echo")
        String echo(@RequestParam String text);

        @GetMapping("/header?" + OtherService.HEADER)
        String header(@RequestHeader(name = OtherService.HEADER, required = false) String budget);

        @GetMapping("/held")
        Response held();
    }

    @EnableFeignClients(clients = Remote.class)
    static class Application {

        @Bean
        Retryer retryer() {
            return new Retryer.Default(HANG.toMillis(), HANG.toMillis(), 3);
        }
    }
}
