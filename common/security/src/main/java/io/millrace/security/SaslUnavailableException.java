package io.millrace.security;

import javax.security.sasl.SaslException;

/** Authentication cannot be tried at present, as when the identity provider is down. A later attempt may succeed. */
public final class SaslUnavailableException extends SaslException {
    private static final long serialVersionUID = 1;

    public SaslUnavailableException(String reason) {
        super(reason);
    }
}
