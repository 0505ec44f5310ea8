package dev.timerwheel.sample;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.springframework.core.env.Environment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Calls one instance of the sample over HTTP. */
record Visitor(int port) {

    static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    Visitor(Environment app) {
        this(app.getRequiredProperty("local.server.port", Integer.class));
    }

    String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    HttpResponse<String> send(String method, String path) throws Exception {
        return send(method, path, "");
    }

    HttpResponse<String> send(String method, String path, String json) throws Exception {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create(url(path)))
                        .method(method, HttpRequest.BodyPublishers.ofString(json))
                        .header("Content-Type", "application/json")
                        .timeout(PATIENCE)
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<String> getWithBudget(String path, int millis) throws Exception {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create(url(path)))
                        .header("X-Request-Timeout-Ms", Integer.toString(millis))
                        .timeout(PATIENCE)
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    JsonNode json(String method, String path) throws Exception {
        return JsonMapper.shared().readTree(send(method, path).body());
    }

    long placeOrder() throws Exception {
        return json("POST", "/orders?symbol=acme&quantity=10").required("id").longValue();
    }

    String statusOf(long order) throws Exception {
        return json("GET", "/orders")
                .valueStream()
                .filter(each -> each.get("id").longValue() == order)
                .findAny()
                .orElseThrow()
                .get("status")
                .stringValue();
    }
}
