package dev.timerwheel.docs.start;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;

/** Follows docs/getting-started.md, with the page's own properties, requests and answers. */
class GettingStartedTest {

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import(Reports.class)
    static class Application {}

    @Test
    void limitStopsTheQuery() throws Exception {
        List<String> page = Files.readAllLines(
                Path.of(Files.isDirectory(Path.of("docs")) ? "docs" : "../docs", "getting-started.md"));
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .properties(block(page, "properties").toArray(String[]::new))
                .run("--server.address=127.0.0.1", "--server.port=0")) {
            String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            // A cold JVM's first query may take longer than the limit on a busy machine.
            context.getBean(JdbcTemplate.class).queryForObject("select count(*) from system_range(1, 7)", Long.class);
            List<String> session = block(page, "console");
            assertThat(session).hasSize(4);

            for (int line = 0; line < session.size(); line += 2) {
                assertThat(get(base + session.get(line).replaceAll(".*localhost:8080|'", "")))
                        .isEqualTo(session.get(line + 1));
            }

            assertThat(get(base + "/actuator/timerwheel/Reports.report"))
                    .contains("\"waitingOn\":\"jdbc\"", "Reports.java:");
            assertThat(get(base + "/actuator/timerwheelui")).contains("<html");
        }
    }

    private static List<String> block(List<String> page, String language) {
        return page.stream()
                .dropWhile(line -> !line.equals("```" + language))
                .skip(1)
                .takeWhile(line -> !line.equals("```"))
                .toList();
    }

    private static String get(String url) throws Exception {
        return HttpClient.newHttpClient()
                .send(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString())
                .body();
    }
}
