package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.nimbusds.jose.util.JSONObjectUtils;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.text.ParseException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.security.sasl.SaslException;

/** Gets a token by the client credentials grant (RFC 6749, section 4.4; KIP-768), or from a file. */
final class TokenRetriever {
    private static final String PREFIX = "sasl.oauthbearer.";
    private static final int TOO_MANY_REQUESTS = 429;
    private static final Pattern ERROR_CODE =
            Pattern.compile("\"error\"\\s*:\\s*\"((?:invalid|unauthorized|unsupported|access)_[a-z_]{1,30})\"");

    private final OAuthEndpoint endpoint;
    private final String authorization;
    private final String form;

    /** Throws {@link IllegalArgumentException}. */
    TokenRetriever(SecurityProperties properties, Map<String, String> options) {
        for (String key : List.of(PREFIX + "assertion.file", PREFIX + "assertion.private.key.file")) {
            if (properties.find(key) != null) {
                throw properties.invalid(key, "cannot be honoured: use a client secret, or a token in a file");
            }
        }
        endpoint = new OAuthEndpoint(properties, PREFIX + "token.endpoint.url", options);
        String scope = requireNonNullElse(properties.find(PREFIX + "scope"), options.getOrDefault("scope", ""))
                .strip();
        form = "grant_type=client_credentials" + (scope.isEmpty() ? "" : "&scope=" + URLEncoder.encode(scope, UTF_8));
        authorization = endpoint.isFile()
                ? ""
                : "Basic "
                        + Base64.getEncoder()
                                .encodeToString((credential(properties, "id", options, "clientId") + ":"
                                                + credential(properties, "secret", options, "clientSecret"))
                                        .getBytes(UTF_8));
    }

    /** Blocks. */
    AccessToken retrieve() throws SaslException {
        try {
            return endpoint.isFile() ? AccessToken.of(endpoint.read().strip(), Long.MAX_VALUE) : request();
        } catch (SaslException refusal) {
            throw refusal;
        } catch (IOException e) {
            String reason = "Cannot get a token from " + endpoint + ": " + e;
            throw endpoint.isFile() || HandshakeFailures.ofTls(e) != null
                    ? new SaslException(reason)
                    : new SaslUnavailableException(reason);
        } catch (ParseException mayQuoteTheToken) {
            throw new SaslException("What " + endpoint + " gave is not a signed JWT with an expiry");
        }
    }

    private AccessToken request() throws IOException, ParseException {
        long startMs = System.currentTimeMillis();
        OAuthEndpoint.Response response = endpoint.post(authorization, form);
        if (response.status() >= HttpURLConnection.HTTP_INTERNAL_ERROR || response.status() == TOO_MANY_REQUESTS) {
            throw new IOException("HTTP status " + response.status());
        }
        if (response.status() != HttpURLConnection.HTTP_OK && response.status() != HttpURLConnection.HTTP_CREATED) {
            // Only the error's code is shown: its description may repeat the secret.
            Matcher error = ERROR_CODE.matcher(response.body());
            throw new SaslException(endpoint + " refuses the client credentials with HTTP status " + response.status()
                    + (error.find() ? ", " + error.group(1) : ""));
        }
        Map<String, Object> fields = JSONObjectUtils.parse(response.body());
        return AccessToken.of(
                requireNonNullElse(JSONObjectUtils.getString(fields, "access_token"), ""),
                fields.get("expires_in") instanceof Number seconds
                        ? startMs + SECONDS.toMillis(seconds.intValue())
                        : Long.MAX_VALUE);
    }

    private static String credential(
            SecurityProperties properties, String name, Map<String, String> options, String option) {
        String key = PREFIX + "client.credentials.client." + name;
        String value = requireNonNullElse(properties.find(key), options.getOrDefault(option, ""))
                .strip();
        if (value.isEmpty()) {
            throw properties.invalid(key, "must be set, or else the option " + option + " of sasl.jaas.config");
        }
        return properties.isTrue(PREFIX + "header.urlencode") ? URLEncoder.encode(value, UTF_8) : value;
    }
}
