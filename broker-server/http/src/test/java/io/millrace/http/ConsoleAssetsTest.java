package io.millrace.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.FullHttpResponse;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConsoleAssetsTest {
    @ParameterizedTest
    @CsvSource({
        "index.html, text/html",
        "pages/topics.js, text/javascript",
        "frame.css, text/css",
        "icon.svg, image/svg+xml"
    })
    void aFileIsServedWithItsType(String name, String type) {
        FullHttpResponse response = ConsoleAssets.named(name);

        assertThat(response.status().code()).isEqualTo(200);
        assertThat(response.headers().get("content-type")).isEqualTo(type + "; charset=utf-8");
        assertThat(response.content().readableBytes()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "absent.js", "pages", "pages/../main.js", "../console/main.js", "/main.js", "views.d.ts"})
    void anyOtherNameIsNotFound(String name) {
        assertThat(ConsoleAssets.named(name).status().code()).isEqualTo(404);
    }
}
