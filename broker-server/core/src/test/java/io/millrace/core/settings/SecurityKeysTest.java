package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecurityKeysTest {
    private static final String MAP = "listener.security.protocol.map=CONTROLLER:PLAINTEXT,OTHER:SASL_SSL,PLAINTEXT:";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PLAINTEXT      | sasl.enabled.mechanisms=AWS_MSK_IAM
            PLAINTEXT      | sasl.mechanism.controller.protocol=
            PLAINTEXT      | ssl.engine.factory.class=com.example.Own
            PLAINTEXT      | ssl.keystore.type=BCFKS
            PLAINTEXT      | security.providers=com.example.Own
            PLAINTEXT      | listener.name.plaintext.ssl.client.auth=maybe
            PLAINTEXT      | listener.name.gone.plain.sasl.jaas.config=hunter2
            SSL            | sasl.login.class=com.example.Own
            SSL            | ssl.keystore.credentials=store_creds
            SSL            | listener.name.plaintext.ssl.truststore.filename=trust.jks
            SSL            | listener.name.other.ssl.engine.factory.class=com.example.Own
            SSL            | ssl.engine.factory.class=org.apache.kafka.common.security.ssl.DefaultSslEngineFactory
            SASL_PLAINTEXT | sasl.mechanism.controller.protocol=AWS_MSK_IAM
            SASL_PLAINTEXT | sasl.mechanism=PLAIN
            SASL_PLAINTEXT | sasl.oauthbearer.clock.skew.seconds=soon
            SASL_PLAINTEXT | listener.name.plaintext.oauthbearer.sasl.login.class=com.example.Own
            """)
    void anIdleKeyIsPassedOver(String protocol, String line) {
        assertThat(configWith(MAP + protocol, line).warnings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PLAINTEXT      | authorizer.class=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            PLAINTEXT      | listener.name.plaintext.principal.builder.class=com.example.Own
            PLAINTEXT      | listener.name.plaintxet.max.connections=5
            SSL            | ssl.keystore.pasword=hunter2
            SSL            | ssl.client.auth=
            SSL            | SSL.client.auth=required
            SSL            | ssl.engine.factory.class=com.example.Own
            SSL            | listener.name.PLAINTEXT.ssl.client.auth=required
            SSL            | listener.name.plaintxet.ssl.key.password=hunter2
            SASL_PLAINTEXT | sasl.enabled.mechanisms=AWS_MSK_IAM
            SASL_PLAINTEXT | sasl.mechanism.inter.broker.protocol=AWS_MSK_IAM
            SASL_PLAINTEXT | sasl.kerberos.principal.to.locale.rules=DEFAULT
            """)
    void aKeyWhoseLossWouldDropProtectionStopsTheStart(String protocol, String line) {
        assertThatThrownBy(() -> configWith(MAP + protocol, "sasl.enabled.mechanisms=GSSAPI", line))
                .hasMessageStartingWith(line.split("=", 2)[0] + " ")
                .hasMessageNotContaining("hunter2");
    }
}
