package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.security.sasl.SaslException;

/**
 * A client's first message in SASL/OAUTHBEARER (RFC 7628, section 3.1).
 *
 * @param authorizationId whom the client wants to act as; usually empty
 */
public record OAuthMessage(String authorizationId, String token) {
    private static final String SEPARATOR = "\1";
    private static final Pattern HEADER = Pattern.compile("[ny],(?:a=([^,]*))?,");
    private static final Pattern AUTH = Pattern.compile("auth=(?i:bearer) +(\\S+)");
    private static final Pattern EXTENSION = Pattern.compile("(?!auth=)[A-Za-z]+=[\\x20-\\x7E\\t\\r\\n]*");

    /** SASL extensions (KIP-342) are checked for their syntax and then ignored, as by Kafka's own validator. */
    public static OAuthMessage parse(byte[] bytes) throws SaslException {
        String text = new String(bytes, UTF_8);
        List<String> parts = List.of(text.split(SEPARATOR, 0));
        Matcher header = HEADER.matcher(parts.isEmpty() ? "" : parts.get(0));
        List<String> others = parts.stream()
                .skip(1)
                .filter(part -> !EXTENSION.matcher(part).matches())
                .toList();
        Matcher auth = AUTH.matcher(others.size() == 1 ? others.get(0) : "");
        if (!text.endsWith(SEPARATOR + SEPARATOR) || !header.matches() || !auth.matches()) {
            throw new SaslException("Authentication failed: the OAUTHBEARER message is malformed");
        }
        return new OAuthMessage(Scram.unescape(requireNonNullElse(header.group(1), "")), auth.group(1));
    }

    static boolean isExtension(String name, String value) {
        return !name.contains("=") && EXTENSION.matcher(name + "=" + value).matches();
    }

    static byte[] errorAcknowledgement() {
        return SEPARATOR.getBytes(UTF_8);
    }

    static byte[] of(String token, Map<String, String> extensions) {
        var text = new StringBuilder("n,," + SEPARATOR + "auth=Bearer " + token + SEPARATOR);
        extensions.forEach(
                (name, value) -> text.append(name).append('=').append(value).append(SEPARATOR));
        return text.append(SEPARATOR).toString().getBytes(UTF_8);
    }

    @Override
    public String toString() {
        return "an OAUTHBEARER message";
    }
}
