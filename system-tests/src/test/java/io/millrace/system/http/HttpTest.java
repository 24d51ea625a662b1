package io.millrace.system.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.NewTopic;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HttpTest {
    private static final int BROKER = 1;
    private static final int CONTROLLER = 2;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.withRoles(List.of("broker", "controller"), Map.of());

    private final HttpClient client = HttpClient.newHttpClient();

    @Test
    void aBrokerThatWaitsForTheQuorumIsLiveButNotReady() throws Exception {
        CLUSTER.stop(BROKER);
        CLUSTER.stop(CONTROLLER);
        CLUSTER.launch(BROKER);
        try {
            assertThat(send("GET", "/health/live").statusCode()).isEqualTo(200);
            assertThat(send("GET", "/health/ready").statusCode()).isEqualTo(503);
            assertThat(send("GET", "/metrics").body()).contains("millrace_ready 0.0\n");
        } finally {
            CLUSTER.start();
        }
        assertThat(send("GET", "/health/ready?verbose").statusCode()).isEqualTo(200);
    }

    @Test
    void metricsFollowTheCluster() throws Exception {
        assertThat(send("GET", "/metrics").body()).contains("millrace_partitions 0.0\n");
        CLUSTER.broker(BROKER)
                .topics()
                .create(new NewTopic("t", 4, 1, List.of(), Map.of()), false, 30_000)
                .join();

        HttpResponse<String> scrape = send("GET", "/metrics");

        assertThat(scrape.headers().firstValue("content-type").orElseThrow()).startsWith("text/plain; version=0.0.4");
        assertThat(scrape.body().lines().filter(line -> !line.startsWith("#")))
                .allMatch(line -> line.startsWith("millrace_"))
                .contains(
                        "millrace_partitions 4.0", "millrace_leader_partitions 4.0", "millrace_offline_partitions 0.0");
    }

    @Test
    void otherPathsAndMethodsAreRefused() throws Exception {
        assertThat(send("GET", "/health").statusCode()).isEqualTo(404);
        HttpResponse<String> post = send("POST", "/metrics");
        assertThat(post.statusCode()).isEqualTo(405);
        assertThat(post.headers().firstValue("allow")).hasValue("GET, HEAD");
        assertThat(exchange("HEAD /health/live HTTP/1.0\r\n\r\n"))
                .startsWith("HTTP/1.1 200")
                .endsWith("\r\n\r\n");
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        assertThat(exchange("GET /metrics HTTP/1.1\r\n\r\nGET /health/live HTTP/1.1\r\nConnection: close\r\n\r\n"))
                .contains("millrace_ready")
                .endsWith("\r\n\r\nlive\n");
    }

    @Test
    void oversizedAndMalformedRequestsEndTheirConnection() throws IOException {
        assertThat(exchange("GET /" + "x".repeat(5_000) + " HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 414");
        assertThat(exchange("GET / HTTP/1.1\r\nCookie: " + "x".repeat(17_000) + "\r\n\r\n"))
                .startsWith("HTTP/1.1 431");
        assertThat(exchange("POST / HTTP/1.1\r\nContent-Length: 99999999\r\nConnection: close\r\n\r\n"))
                .startsWith("HTTP/1.1 413");
        assertThat(exchange("GET nonsense\r\n\r\n")).startsWith("HTTP/1.1 400");
    }

    private HttpResponse<String> send(String method, String path) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create("http://" + CLUSTER.address(BROKER) + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(PATIENCE);
        return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** Returns all that the node sends before it closes the connection. */
    private static String exchange(String request) throws IOException {
        try (var socket = new Socket(
                CLUSTER.address(BROKER).host(), CLUSTER.address(BROKER).port())) {
            socket.setSoTimeout((int) PATIENCE.toMillis());
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
