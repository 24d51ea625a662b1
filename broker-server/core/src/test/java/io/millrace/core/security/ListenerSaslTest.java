package io.millrace.core.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.InvalidSettingException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What stops the start of a node with OAUTHBEARER or GSSAPI. */
class ListenerSaslTest {
    private static final String OWN = "listener.name.apps.oauthbearer.";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sasl.oauthbearer.jwks.endpoint.url | ''                    | Unsigned tokens are never
            sasl.oauthbearer.jwks.endpoint.url | file:/no/such/keys    | names a file that cannot be used
            sasl.oauthbearer.expected.issuer   | ''                    | allow.unverified.issuer=true
            sasl.oauthbearer.expected.audience | ''                    | allow.unverified.audience=true
            sasl.enabled.mechanisms            | GSSAPI                | gssapi.sasl.jaas.config must name com.sun.security
            listener.name.apps.oauthbearer.sasl.server.callback.handler.class | com.example.Own | plug-ins are not loaded
            """)
    void aSettingThatWouldLoseACheckIsNamed(String key, String value, String reason) {
        assertThatThrownBy(() -> listener(Map.of(key, value)))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void theMechanismsOwnSettingWins() {
        ListenerSecurity listener = listener(Map.of(
                OWN + "sasl.oauthbearer.sub.claim.name",
                "azp",
                "listener.name.apps.sasl.oauthbearer.sub.claim.name",
                "email",
                "sasl.oauthbearer.expected.issuer",
                "",
                "sasl.oauthbearer.allow.unverified.issuer",
                "true"));
        assertThat(listener.sasl().tokens().userClaim()).isEqualTo("azp");
    }

    private static ListenerSecurity listener(Map<String, String> changes) {
        var settings = new HashMap<>(Map.of(
                "node.id",
                "1",
                "process.roles",
                "broker,controller",
                "log.dirs",
                "data",
                "controller.listener.names",
                "CONTROLLER",
                "controller.quorum.voters",
                "1@127.0.0.1:9093",
                "listeners",
                "PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093,APPS://127.0.0.1:9094",
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,APPS:SASL_PLAINTEXT",
                "sasl.enabled.mechanisms",
                "OAUTHBEARER"));
        settings.putAll(Map.of(
                "sasl.oauthbearer.jwks.endpoint.url",
                "http://127.0.0.1:1/keys",
                "sasl.oauthbearer.expected.issuer",
                "a",
                "sasl.oauthbearer.expected.audience",
                "b"));
        settings.putAll(changes);
        return new ListenerSecurity(NodeConfig.of(settings), "APPS");
    }
}
