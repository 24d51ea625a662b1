package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import javax.security.sasl.SaslException;
import org.junit.jupiter.api.Test;

/** The example exchange of RFC 7677, section 3. */
class ScramProofTest {
    private static final String NONCES = "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    private static final String CHALLENGE = NONCES + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";

    private final ScramProof proof =
            new ScramProof(new Login(Mechanism.SCRAM_SHA_256, "user", "pencil"), "rOprNGfwEbeRWgbNEkqO");

    @Test
    void itAnswersAsTheRfcDoesAndChecksTheServer() throws SaslException {
        assertThat(proof.open()).asString(UTF_8).isEqualTo("n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
        assertThat(proof.answer(bytes(CHALLENGE)))
                .asString(UTF_8)
                .isEqualTo("c=biws," + NONCES + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");

        proof.conclude(bytes("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="));
        assertThatThrownBy(() -> proof.conclude(bytes("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")))
                .isInstanceOf(SaslException.class);
    }

    @Test
    void aFalseServerCannotWeakenOrSkipTheExchange() {
        assertThatThrownBy(() -> proof.answer(bytes(CHALLENGE.replace("4096", "1"))))
                .isInstanceOf(SaslException.class);
        assertThatThrownBy(() -> proof.answer(bytes(CHALLENGE.replace("rOpr", "xOpr"))))
                .isInstanceOf(SaslException.class);
        assertThatThrownBy(() -> proof.conclude(bytes("v="))).isInstanceOf(SaslException.class);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
