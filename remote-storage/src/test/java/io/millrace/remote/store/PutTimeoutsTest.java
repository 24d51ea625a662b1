package io.millrace.remote.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;

class PutTimeoutsTest {
    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aPutThatTheServerNeverReadsEndsWithoutAnInterrupt() throws IOException {
        var body = new byte[32 << 20];
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var http = new PutTimeouts(UrlConnectionHttpClient.create(), bytes -> Duration.ofSeconds(1))) {
            var put = HttpExecuteRequest.builder()
                    .request(SdkHttpRequest.builder()
                            .method(SdkHttpMethod.PUT)
                            .uri(URI.create("http://127.0.0.1:" + server.getLocalPort() + "/a"))
                            .putHeader("Content-Length", Integer.toString(body.length))
                            .build())
                    .contentStreamProvider(() -> new ByteArrayInputStream(body))
                    .build();

            assertThatThrownBy(http.prepareRequest(put)::call)
                    .isInstanceOfAny(IOException.class, UncheckedIOException.class);
            assertThat(Thread.interrupted()).isFalse();
        }
    }
}
