package io.millrace.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.common.CommandFailure;
import io.millrace.metadata.access.ScramUser;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScramArgumentsTest {
    private static final SaslMechanism MECHANISM = SaslMechanism.named("SCRAM-SHA-256");
    private static final Scram SCRAM = new Scram(MECHANISM);
    private static final ScramUser ANN = new ScramUser("ann", MECHANISM);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            name=ann,password=plain                  | plain   | 4096
            password=a=b]c, name=ann,iterations=8192 | a=b]c   | 8192
            name="ann",password="with, comma"        | with, comma | 4096
            name=ann,password=pässwörd               | pässwörd | 4096
            """)
    void aPasswordIsSalted(String fields, String password, int iterations) {
        ScramCredential credential = parse(fields);

        assertThat(credential).isEqualTo(SCRAM.credential(password, credential.salt(), iterations));
        assertThat(credential.salt()).isNotEqualTo(parse(fields).salt());
    }

    @Test
    void aPreSaltedPasswordIsAccepted() {
        byte[] salt = "salt".getBytes(UTF_8);
        String salted = Scram.encode(SCRAM.saltedPassword("secret", salt, 5000));

        assertThat(parse("name=ann,iterations=5000,salt=\"" + Scram.encode(salt) + "\",saltedpassword=" + salted))
                .isEqualTo(SCRAM.credential("secret", salt, 5000));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SCRAM-SHA-1=[name=ann,password=hunter2]                   | name=USER
            SCRAM-SHA-256=[name=ann,password=hunter2                  | name=USER
            SCRAM-SHA-256=[password=hunter2]                          | name=USER
            SCRAM-SHA-256=[name=ann,password=]                        | name=USER
            SCRAM-SHA-256=[name=ann,password=a,hunter2]               | double quotes
            SCRAM-SHA-256=[name=,password=hunter2]                    | name
            SCRAM-SHA-256=[name=ann,password=hunter2,iterations=10]   | from 4096 to 16384
            SCRAM-SHA-256=[name=ann,password=hunter2,iterations=many] | from 4096 to 16384
            SCRAM-SHA-256=[name=ann,saltedpassword=hunter2]           | name=USER
            SCRAM-SHA-256=[name=ann,salt=c2FsdA==,saltedpassword=hunter2]  | a salted password 32
            SCRAM-SHA-256=[name=ann,salt=c2FsdA==,saltedpassword=hunter2!] | Base64
            """)
    void anErrorMessageOmitsThePassword(String text, String reason) {
        assertThatThrownBy(() -> ScramArguments.parse(List.of(text)))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(reason)
                .hasMessageNotContaining("hunter2");
    }

    private static ScramCredential parse(String fields) {
        return ScramArguments.parse(List.of("SCRAM-SHA-256=[" + fields + "]")).get(ANN);
    }
}
