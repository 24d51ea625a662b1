package io.millrace.security;

import javax.security.sasl.SaslException;

/** A client's side of one SASL exchange. */
interface SaslClientExchange {
    byte[] initialResponse();

    default byte[] evaluateChallenge(byte[] challenge) throws SaslException {
        throw new SaslException("The broker sent a challenge where none is due");
    }

    /** Checks the token that came with the server's acceptance. */
    default void verifyFinalMessage(byte[] token) throws SaslException {}
}
