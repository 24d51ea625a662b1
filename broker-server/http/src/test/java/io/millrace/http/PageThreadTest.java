package io.millrace.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PageThreadTest {
    private static final FullHttpResponse OK = HttpResponses.text(HttpResponseStatus.OK, "page");

    private final PageThread pages = new PageThread("test-pages");

    @Test
    void requestsBeyondTheLimitAreRefusedUntilOthersFinish() {
        var slow = new CompletableFuture<FullHttpResponse>();
        var admitted =
                Stream.generate(() -> pages.make(thread -> slow)).limit(32).toList();

        assertThat(pages.make(thread -> completedFuture(OK)).join().status().code())
                .isEqualTo(503);

        slow.complete(OK);
        admitted.forEach(response -> assertThat(response.join().status().code()).isEqualTo(200));
        assertThat(pages.make(thread -> completedFuture(OK)).join().status().code())
                .isEqualTo(200);
    }

    @Test
    void aBugBecomesAServerErrorThatDoesNotShowItsMessage() {
        FullHttpResponse response = pages.make(thread -> {
                    throw new IllegalStateException("internal detail");
                })
                .join();

        assertThat(response.status().code()).isEqualTo(500);
        assertThat(response.content().toString(UTF_8)).doesNotContain("internal detail");
    }
}
