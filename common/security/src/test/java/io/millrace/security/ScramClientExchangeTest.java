package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import javax.security.sasl.SaslException;
import org.junit.jupiter.api.Test;

/** The example exchange of RFC 7677, section 3. */
class ScramClientExchangeTest {
    private static final String NONCES = "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    private static final String CHALLENGE = NONCES + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";

    private final ScramClientExchange proof = new ScramClientExchange(
            new PasswordLogin(SaslMechanism.SCRAM_SHA_256, "user", "pencil"), "rOprNGfwEbeRWgbNEkqO");

    @Test
    void theClientMatchesTheRfcExampleAndChecksTheServer() throws SaslException {
        assertThat(proof.initialResponse().join()).asString(UTF_8).isEqualTo("n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
        assertThat(proof.evaluateChallenge(bytes(CHALLENGE)))
                .asString(UTF_8)
                .isEqualTo("c=biws," + NONCES + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");

        proof.verifyFinalMessage(bytes("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="));
        assertThatThrownBy(() -> proof.verifyFinalMessage(bytes("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")))
                .isInstanceOf(SaslException.class);
    }

    @Test
    void anImpostorServerCannotWeakenOrSkipTheExchange() {
        assertThatThrownBy(() -> proof.evaluateChallenge(bytes(CHALLENGE.replace("4096", "1"))))
                .isInstanceOf(SaslException.class);
        assertThatThrownBy(() -> proof.evaluateChallenge(bytes(CHALLENGE.replace("rOpr", "xOpr"))))
                .isInstanceOf(SaslException.class);
        assertThatThrownBy(() -> proof.verifyFinalMessage(bytes("v="))).isInstanceOf(SaslException.class);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
