package dev.timerwheel.internal.endpoint;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;

/** The console's page on Boot 3, behind Boot's default login. The sample module drives it in a browser. */
@Tag("slow")
class ConsoleEndpointTest {

    private final HttpClient http =
            HttpClient.newBuilder().cookieHandler(new CookieManager()).build();

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Application {}

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void thePageNeedsTheLoginAndCarriesWhatAWriteNeeds(WebApplicationType type) throws Exception {
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(Application.class)
                .web(type)
                .run(
                        "--test.with=security",
                        "--spring.security.user.password={noop}secret",
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--server.shutdown=immediate",
                        "--management.server.address=127.0.0.1",
                        "--management.server.port=0",
                        "--management.endpoints.web.base-path=/manage",
                        "--management.endpoints.web.path-mapping.timerwheel=wheel",
                        "--management.endpoints.web.exposure.include=timerwheel,timerwheelui",
                        "--management.endpoint.timerwheel.access=unrestricted")) {
            app.getBean(TimerTemplate.class).named("quote").run(ofMinutes(1), () -> {});
            String base = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.management.port") + "/manage/";
            assertThat(send(HttpRequest.newBuilder(URI.create(base + "timerwheelui")))
                            .statusCode())
                    .isEqualTo(401);

            HttpResponse<String> response = send(signedIn(base + "timerwheelui").header("Accept", "text/html"));

            assertThat(response.headers().firstValue("Content-Type")).hasValue("text/html;charset=UTF-8");
            String page = response.body();
            assertThat(page).startsWith("<!DOCTYPE html>").contains("Sending…");
            assertThat(setting(page, "writable")).isEqualTo("true");
            HttpRequest.Builder write = signedIn(base + setting(page, "report-path") + "/quote")
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString("{\"limit\": \"2s\"}"));
            assertThat(send(write).statusCode()).isIn(401, 403);
            write.header(setting(page, "csrf-header"), setting(page, "csrf-token"));
            assertThat(send(write).statusCode()).isBetween(200, 204);
        }
    }

    private static HttpRequest.Builder signedIn(String url) {
        return HttpRequest.newBuilder(URI.create(url))
                .header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth("user", "secret", null));
    }

    private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return http.send(request.timeout(ofMinutes(1)).build(), HttpResponse.BodyHandlers.ofString());
    }

    private static String setting(String page, String name) {
        Matcher attribute = Pattern.compile(" data-" + name + "=\"([^\"]*)\"").matcher(page);
        assertThat(attribute.find()).as(name).isTrue();
        return attribute.group(1);
    }
}
