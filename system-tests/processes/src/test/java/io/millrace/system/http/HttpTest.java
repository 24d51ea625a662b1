package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpTest {
    private static final int BROKER = 1;
    private static final int CONTROLLER = 2;

    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.withRoles(List.of("broker", "controller"), Map.of("http.allowed.hosts", "Broker.example"));

    private final NodeHttpClient pages = new NodeHttpClient(CLUSTER.address(BROKER));

    @Test
    void aBrokerThatWaitsForTheQuorumIsLiveButNotReady() throws Exception {
        CLUSTER.stop(BROKER);
        CLUSTER.stop(CONTROLLER);
        CLUSTER.launch(BROKER);
        try {
            assertThat(pages.get("/health/live").statusCode()).isEqualTo(200);
            assertThat(pages.get("/health/ready").statusCode()).isEqualTo(503);
            assertThat(pages.get("/metrics").body()).contains("millrace_ready 0.0\n");
            assertThat(pages.get("/console/cluster").body()).contains("is not ready");
        } finally {
            CLUSTER.start();
        }
        assertThat(pages.get("/health/ready?verbose").statusCode()).isEqualTo(200);
    }

    @Test
    void metricsFollowTheCluster() throws Exception {
        assertThat(pages.get("/metrics").body()).contains("millrace_partitions 0.0\n");
        CLUSTER.broker(BROKER)
                .topics()
                .create(Permissions.unrestricted(), new TopicSpec("t", 4, 1, List.of(), Map.of()), false, 30_000)
                .join();

        HttpResponse<String> scrape = pages.get("/metrics");

        assertThat(scrape.headers().firstValue("content-type").orElseThrow()).startsWith("text/plain; version=0.0.4");
        assertThat(scrape.body().lines().filter(line -> !line.startsWith("#")))
                .allMatch(line -> line.startsWith("millrace_"))
                .contains(
                        "millrace_partitions 4.0", "millrace_leader_partitions 4.0", "millrace_offline_partitions 0.0");
    }

    @Test
    void otherPathsAndMethodsAreRefused() throws Exception {
        assertThat(pages.get("/health").statusCode()).isEqualTo(404);
        HttpResponse<String> post = pages.send("POST", "/metrics");
        assertThat(post.statusCode()).isEqualTo(405);
        assertThat(post.headers().firstValue("allow")).hasValue("GET, HEAD");
        assertThat(pages.exchange("HEAD /health/live HTTP/1.0\r\n\r\n"))
                .startsWith("HTTP/1.1 200")
                .endsWith("\r\n\r\n");
    }

    @ParameterizedTest
    @CsvSource({
        "localhost:1, 200", "127.0.0.1, 200", "[::1]:9092, 200", "broker.EXAMPLE.:80, 200",
        "other.example, 403", "localhost.other.example, 403", "127.0.0.1.other.example:9092, 403", "'', 403"
    })
    void aHostThatIsNotThisNodeIsRefusedAllButTheHealthChecks(String host, int status) throws IOException {
        String rest = " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n";
        for (String path : List.of("/", "/metrics", "/console/topics")) {
            assertThat(pages.exchange("GET " + path + rest)).startsWith("HTTP/1.1 " + status);
        }
        for (String path : List.of("/health/live", "/health/ready")) {
            assertThat(pages.exchange("GET " + path + rest)).startsWith("HTTP/1.1 200");
        }
        assertThat(pages.exchange("GET /health/../metrics" + rest)).startsWith("HTTP/1.1 4");
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        assertThat(pages.exchange(
                        "GET /metrics HTTP/1.1\r\n\r\nGET /health/live HTTP/1.1\r\nConnection: close\r\n\r\n"))
                .contains("millrace_ready")
                .endsWith("\r\n\r\nlive\n");
    }

    @Test
    void oversizedAndMalformedRequestsEndTheirConnection() throws IOException {
        assertThat(pages.exchange("GET /" + "x".repeat(5_000) + " HTTP/1.1\r\n\r\n"))
                .startsWith("HTTP/1.1 414");
        assertThat(pages.exchange("GET / HTTP/1.1\r\nCookie: " + "x".repeat(17_000) + "\r\n\r\n"))
                .startsWith("HTTP/1.1 431");
        assertThat(pages.exchange("POST / HTTP/1.1\r\nContent-Length: 99999999\r\nConnection: close\r\n\r\n"))
                .startsWith("HTTP/1.1 413");
        assertThat(pages.exchange("GET nonsense\r\n\r\n")).startsWith("HTTP/1.1 400");
    }
}
