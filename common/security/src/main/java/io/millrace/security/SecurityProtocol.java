package io.millrace.security;

/** How a listener's connections are protected. */
public enum SecurityProtocol {
    PLAINTEXT,
    SSL,
    SASL_PLAINTEXT,
    SASL_SSL;

    public boolean hasTls() {
        return this == SSL || this == SASL_SSL;
    }

    public boolean hasSasl() {
        return this == SASL_PLAINTEXT || this == SASL_SSL;
    }
}
