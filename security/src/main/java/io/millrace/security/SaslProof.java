package io.millrace.security;

import javax.security.sasl.SaslException;

/** A client's side of one SASL exchange. */
interface SaslProof {
    byte[] open();

    default byte[] answer(byte[] challenge) throws SaslException {
        throw new SaslException("The broker sent a challenge where none is due");
    }

    /** Checks the token that came with the server's acceptance. */
    default void conclude(byte[] token) throws SaslException {}
}
