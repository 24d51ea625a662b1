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

/** Tells a failure of TLS or SASL, which trying again will not mend, from a failure of the network. */
public final class HandshakeFailures {
    private HandshakeFailures() {}

    /** Null unless SASL is what failed. */
    public static @Nullable String ofSasl(@Nullable Throwable failure) {
        return causes(failure)
                .filter(SaslException.class::isInstance)
                .map(HandshakeFailures::firstLine)
                .findFirst()
                .orElse(null);
    }

    /** Null unless one end has refused the other's certificate or its choices. */
    public static @Nullable String ofTls(@Nullable Throwable failure) {
        // By name, since Ratis has a copy of the class. Its message may show what came, which may be a password.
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

    /** A handshake also fails when time runs out, or the connection breaks. */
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
