package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** An identity provider's URL, for tokens or for keys, or a {@code file:} URL in its place. Its methods block. */
public final class OAuthEndpoint {
    private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
    private static final int MAX_BYTES = 1 << 20;
    private static final int DEFAULT_TIMEOUT_MS = 10_000;

    record Response(int status, String body) {}

    private final URI uri;
    private final int connectTimeoutMs;
    private final int readTimeoutMs;
    private final @Nullable SSLSocketFactory tls;

    /**
     * Throws {@link IllegalArgumentException}.
     *
     * @param options the login module's. As in Kafka, its {@code ssl.*} options are for connections to the provider
     */
    public OAuthEndpoint(SecurityProperties properties, String key, Map<String, String> options) {
        uri = uriOf(properties, key);
        connectTimeoutMs = timeoutMs(properties, "sasl.login.connect.timeout.ms");
        readTimeoutMs = timeoutMs(properties, "sasl.login.read.timeout.ms");
        tls = uri.getScheme().equalsIgnoreCase("https")
                        && options.keySet().stream().anyMatch(name -> name.startsWith("ssl."))
                ? socketsFor(new SecurityProperties(options, ""))
                : null;
    }

    public boolean isFile() {
        return uri.getScheme().equalsIgnoreCase("file");
    }

    /** The file's text, or the body of a successful GET. */
    public String read() throws IOException {
        if (isFile()) {
            try (InputStream in =
                    Files.newInputStream(Path.of(uri.isOpaque() ? uri.getSchemeSpecificPart() : uri.getPath()))) {
                return textOf(in);
            }
        }
        Response response = responseTo(open());
        if (response.status() != HttpURLConnection.HTTP_OK) {
            throw new IOException("HTTP status " + response.status());
        }
        return response.body();
    }

    Response post(String authorization, String form) throws IOException {
        HttpURLConnection request = open();
        request.setRequestProperty("Authorization", authorization);
        request.setRequestProperty("Content-Type", "application/x-www-form-urlencoded");
        request.setDoOutput(true);
        try (OutputStream out = request.getOutputStream()) {
            out.write(form.getBytes(UTF_8));
        }
        return responseTo(request);
    }

    /** The URL without its user and query, which may hold secrets. */
    @Override
    public String toString() {
        return uri.toString().replaceFirst("//[^/]*@", "//").replaceFirst("\\?.*", "");
    }

    private HttpURLConnection open() throws IOException {
        var request = (HttpURLConnection) uri.toURL().openConnection();
        request.setConnectTimeout(connectTimeoutMs);
        request.setReadTimeout(readTimeoutMs);
        // A redirect could take the client's secret, or the choice of keys, to another host.
        request.setInstanceFollowRedirects(false);
        request.setRequestProperty("Accept", "application/json");
        if (tls != null && request instanceof HttpsURLConnection https) {
            https.setSSLSocketFactory(tls);
        }
        return request;
    }

    private Response responseTo(HttpURLConnection request) throws IOException {
        try {
            int status = request.getResponseCode();
            InputStream body =
                    status < HttpURLConnection.HTTP_BAD_REQUEST ? request.getInputStream() : request.getErrorStream();
            return new Response(status, body == null ? "" : textOf(body));
        } finally {
            request.disconnect();
        }
    }

    /** The socket's timeout applies to each read, so a body that trickles in needs a deadline of its own. */
    private String textOf(InputStream in) throws IOException {
        long deadlineNs = System.nanoTime() + MILLISECONDS.toNanos(readTimeoutMs);
        var text = new ByteArrayOutputStream();
        var chunk = new byte[8 << 10];
        for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
            text.write(chunk, 0, count);
            if (text.size() > MAX_BYTES || System.nanoTime() - deadlineNs > 0) {
                throw new IOException(
                        "it has more than " + MAX_BYTES + " bytes, or takes over " + readTimeoutMs + " ms");
            }
        }
        return text.toString(UTF_8);
    }

    private static URI uriOf(SecurityProperties properties, String key) {
        String text = properties.text(key, "").strip();
        String allowed = System.getProperty(ALLOWED_URLS);
        try {
            var uri = new URI(text);
            String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
            if (scheme.equals("file") || (scheme.matches("https?") && uri.getRawAuthority() != null)) {
                if (allowed != null
                        && Stream.of(allowed.split(","))
                                .map(String::strip)
                                .noneMatch(each -> each.equals(text) || each.equals("*"))) {
                    throw properties.invalid(key, "is not among the URLs of the system property " + ALLOWED_URLS);
                }
                return uri;
            }
        } catch (URISyntaxException quotesTheUrl) {
            // Refused below.
        }
        throw properties.invalid(
                key, "must be an https:, http: or file: URL. Unsigned tokens are never made or accepted");
    }

    private static int timeoutMs(SecurityProperties properties, String key) {
        long timeoutMs = properties.wholeNumber(key, 0);
        return timeoutMs == 0 ? DEFAULT_TIMEOUT_MS : (int) Math.min(timeoutMs, Integer.MAX_VALUE);
    }

    private static SSLSocketFactory socketsFor(SecurityProperties options) {
        KeyMaterial keys = KeyMaterial.of(options);
        try {
            var context = SSLContext.getInstance("TLS");
            context.init(
                    keys == null ? null : keys.managers().getKeyManagers(),
                    TrustManagers.managers(options).getTrustManagers(),
                    null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException(
                    "The ssl.* options of sasl.jaas.config cannot be used: " + e.getMessage(), e);
        }
    }
}
