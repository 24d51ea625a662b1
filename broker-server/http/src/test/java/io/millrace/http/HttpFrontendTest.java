package io.millrace.http;

import static io.millrace.http.TestHttpServer.basic;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Routes, authentication and limits, over a real socket. */
class HttpFrontendTest {
    private final TestHttpServer server = new TestHttpServer();

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void healthChecksNeedNoCredentialsAndReadinessFollowsTheNode() throws IOException {
        assertThat(server.request("GET /health/ready"))
                .startsWith("HTTP/1.1 200")
                .endsWith("\r\n\r\nready\n");

        server.isReady.set(false);

        assertThat(server.request("GET /health/ready"))
                .startsWith("HTTP/1.1 503")
                .endsWith("not ready\n");
        assertThat(server.request("GET /health/live")).startsWith("HTTP/1.1 200");
    }

    @Test
    void metricsNeedAuthenticationAndThenDescribeOnTheCluster() throws IOException {
        assertThat(server.request("GET /metrics")).startsWith("HTTP/1.1 401").contains("www-authenticate: Basic");
        assertThat(server.request("GET /metrics", basic("admin", "wrong"))).startsWith("HTTP/1.1 401");
        assertThat(server.request("GET /metrics", basic("guest", "secret")))
                .startsWith("HTTP/1.1 403")
                .doesNotContain("millrace_");
        assertThat(server.request("GET /metrics", basic("admin", "secret")))
                .startsWith("HTTP/1.1 200")
                .contains("\nmillrace_ready 1.0\n");
    }

    @Test
    void metricsThatRestOnTheImageAreLeftOutWithoutAQuorum() throws IOException {
        assertThat(server.request("GET /metrics", basic("admin", "secret")))
                .contains("\nmillrace_quorum_available 0.0\n")
                .doesNotContain("millrace_offline_partitions");
    }

    @Test
    void anUnknownPathListsTheKnownOnes() throws IOException {
        assertThat(server.request("GET /console/topics"))
                .startsWith("HTTP/1.1 404")
                .endsWith("Try /health/live, /health/ready, /metrics\n");
    }

    @Test
    void onlyGetAndHeadAreAllowed() throws IOException {
        assertThat(server.request("POST /health/live"))
                .startsWith("HTTP/1.1 405")
                .contains("allow: GET, HEAD");
        assertThat(server.request("HEAD /health/live"))
                .startsWith("HTTP/1.1 200")
                .contains("content-length: 5")
                .endsWith("\r\n\r\n");
    }

    @Test
    void aForeignHostHeaderIsRefusedWithTheRemedy() throws IOException {
        assertThat(server.request("GET /metrics", "Host: other.example.org"))
                .startsWith("HTTP/1.1 403")
                .contains("http.allowed.hosts");
        assertThat(server.request(
                        "GET /metrics", "Host: broker.example.com:9092", TestHttpServer.basic("admin", "secret")))
                .startsWith("HTTP/1.1 200");
    }

    @Test
    void aMalformedQueryIsABadRequest() throws IOException {
        assertThat(server.request("GET /health/live?a=%zz"))
                .startsWith("HTTP/1.1 400")
                .contains("hexadecimal");
    }

    @Test
    void oversizedRequestsAreRefused() throws IOException {
        assertThat(server.request("GET /" + "a".repeat(4 << 10))).startsWith("HTTP/1.1 414");
        assertThat(server.request("GET /health/live", "Padding: " + "a".repeat(16 << 10)))
                .startsWith("HTTP/1.1 431");
        assertThat(server.request("GET /health/live", "Content-Length: " + (9 << 10)))
                .startsWith("HTTP/1.1 413");
    }

    @Test
    void pipelinedResponsesKeepTheOrderOfTheRequests() throws IOException {
        String slow = "GET /metrics HTTP/1.1\r\n" + basic("admin", "secret") + "\r\n\r\n";
        String quick = "GET /health/live HTTP/1.1\r\nConnection: close\r\n\r\n";

        assertThat(server.exchange(slow + quick)).contains("millrace_ready").endsWith("\r\n\r\nlive\n");
    }

    @Test
    void anErrorResponseCarriesTheBrowserProtectionsToo() throws IOException {
        assertThat(server.request("GET /absent"))
                .contains(
                        "content-security-policy: default-src 'none'",
                        "x-content-type-options: nosniff",
                        "cache-control: no-store");
    }
}
