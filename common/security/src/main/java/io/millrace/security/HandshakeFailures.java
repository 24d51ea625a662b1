package io.millrace.security;

import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Tells a TLS or SASL failure, which a retry will not fix, from a network failure. */
public final class HandshakeFailures {
    private HandshakeFailures() {}

    /** The reason if SASL authentication failed; otherwise null. */
    public static @Nullable String ofSasl(@Nullable Throwable failure) {
        return causes(failure)
                .filter(cause -> cause instanceof SaslException && !(cause instanceof SaslUnavailableException))
                .map(HandshakeFailures::firstLine)
                .findFirst()
                .orElse(null);
    }

    /** The reason if this end could not get its token or ticket for the time being; otherwise null. */
    public static @Nullable String ofUnavailableLogin(@Nullable Throwable failure) {
        return causes(failure)
                .filter(SaslUnavailableException.class::isInstance)
                .map(HandshakeFailures::firstLine)
                .findFirst()
                .orElse(null);
    }

    /** The reason if one end refused the other's certificate, TLS version or cipher suites; otherwise null. */
    public static @Nullable String ofTls(@Nullable Throwable failure) {
        // Matched by name, since Ratis shades the class. Its message is not used: it may show a password.
        if (causes(failure).anyMatch(cause -> cause.getClass().getSimpleName().equals("NotSslRecordException"))) {
            return "the other end does not speak TLS";
        }
        if (causes(failure).anyMatch(CertificateExpiredException.class::isInstance)) {
            return "the other end's certificate has expired";
        }
        String certificateError = causes(failure)
                .filter(CertificateException.class::isInstance)
                .map(HandshakeFailures::firstLine)
                .findFirst()
                .orElse(null);
        if (certificateError != null) {
            return certificateError.startsWith("PKIX")
                    ? "the other end's certificate is not from an authority in the trust store"
                    : "the other end's certificate is refused: " + certificateError;
        }
        return causes(failure)
                .filter(cause -> cause instanceof SSLException && isRefusal(cause))
                .map(cause -> firstLine(cause).replaceAll("error:\\w+:SSL routines:OPENSSL_internal:", ""))
                .findFirst()
                .orElse(null);
    }

    /** False for a handshake that failed only because it timed out or the connection broke. */
    private static boolean isRefusal(Throwable failure) {
        String text = firstLine(failure).toLowerCase(Locale.ROOT);
        return text.contains("alert")
                || (failure instanceof SSLHandshakeException
                        && Stream.of("timed out", "closed", "terminated").noneMatch(text::contains));
    }

    private static Stream<Throwable> causes(@Nullable Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(16);
    }

    private static String firstLine(Throwable failure) {
        return String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
    }
}
