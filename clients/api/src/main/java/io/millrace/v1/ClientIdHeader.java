package io.millrace.v1;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.grpc.Metadata;
import java.net.URLDecoder;
import java.net.URLEncoder;

/**
 * The header that carries a caller's client id, for quotas. Characters that a header cannot hold are percent-encoded.
 */
public final class ClientIdHeader {
    private static final Metadata.Key<String> KEY =
            Metadata.Key.of("millrace-client-id", Metadata.ASCII_STRING_MARSHALLER);
    /** Headers are limited in size, and no quota can name a longer client id. */
    private static final int MAX_CHARS = 3000;

    private ClientIdHeader() {}

    public static Metadata of(String clientId) {
        var headers = new Metadata();
        String encoded = URLEncoder.encode(clientId, UTF_8).replace("+", "%20");
        if (encoded.length() <= MAX_CHARS) {
            headers.put(KEY, encoded);
        }
        return headers;
    }

    /** Empty if there is none. */
    public static String in(Metadata headers) {
        String text = headers.get(KEY);
        try {
            return text == null ? "" : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException strayPercent) {
            return requireNonNull(text);
        }
    }
}
