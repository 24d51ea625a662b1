package io.millrace.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;

/** Builds responses. */
final class HttpResponses {
    /**
     * The Content-Security-Policy. If a user's text ever reached a page as markup, it could neither run nor call out.
     */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private HttpResponses() {}

    static FullHttpResponse of(Outcome<byte[]> body, String contentType) {
        return body.isOk() ? of(HttpResponseStatus.OK, contentType, body.value()) : refusal(body);
    }

    static FullHttpResponse refusal(Outcome<?> refused) {
        FullHttpResponse response = text(statusOf(refused.error()), refused.message());
        if (response.status().equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Basic realm=\"Millrace\", charset=\"UTF-8\"");
        }
        return response;
    }

    static FullHttpResponse text(HttpResponseStatus status, String line) {
        return of(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    static FullHttpResponse of(HttpResponseStatus status, String contentType, byte[] body) {
        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, contentType)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length)
                .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE)
                .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, POLICY)
                .set("cross-origin-resource-policy", "same-origin")
                .set("x-content-type-options", "nosniff");
        return response;
    }

    private static HttpResponseStatus statusOf(ErrorCode error) {
        return switch (error) {
            case SASL_AUTHENTICATION_FAILED -> HttpResponseStatus.UNAUTHORIZED;
            case CLUSTER_AUTHORIZATION_FAILED, TOPIC_AUTHORIZATION_FAILED, GROUP_AUTHORIZATION_FAILED ->
                HttpResponseStatus.FORBIDDEN;
            case UNKNOWN_TOPIC_OR_PARTITION, GROUP_ID_NOT_FOUND, RESOURCE_NOT_FOUND -> HttpResponseStatus.NOT_FOUND;
            default -> HttpResponseStatus.SERVICE_UNAVAILABLE;
        };
    }
}
