package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.merge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three nodes that use GSSAPI for everything, as Kafka's default mechanism, with a real KDC. */
@Tag("slow")
class KerberosTest extends ScriptFixture {
    private static final Kdc KDC = new Kdc();

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            3,
            Map.of(
                    "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                    "inter.broker.listener.name", "PLAINTEXT",
                    "sasl.kerberos.service.name", "kafka",
                    "listener.name.plaintext.gssapi.sasl.jaas.config", KDC.jaasOf(KDC.service),
                    "listener.name.controller.gssapi.sasl.jaas.config", KDC.jaasOf(KDC.service),
                    "sasl.kerberos.principal.to.local.rules",
                            "RULE:[2:$1@$0](kafka@.*)s/@.*//,RULE:[1:$1](A.*)/L,RULE:[1:$1](bob)",
                    "authorizer.class.name", SecuredCluster.AUTHORIZER,
                    "super.users", "User:kafka;User:alice"));

    @AfterAll
    static void stopKdc() throws IOException {
        KDC.close();
    }

    @Test
    void kafkasClientsAndOursUseAKeytab() throws Exception {
        BothClients.exchangeRecords(CLUSTER, Kdc.login(KDC.jaasOf("Alice")), "t");
    }

    @Test
    void scriptsUseAJaasFileAndATicketCacheAndAreWhomTheRulesName() throws Exception {
        Path jaas = Files.writeString(
                directory.resolve("jaas.conf"),
                "KafkaClient { "
                        + Kdc.jaas(
                                "useTicketCache=true serviceName=kafka ticketCache=\"" + KDC.ticketCache("bob") + "\"")
                        + " };");
        scripts.environment.put("KAFKA_OPTS", KDC.jvmOption() + " -Djava.security.auth.login.config=" + jaas);
        Path file = Scripts.writeProperties(
                directory.resolve("client.properties"), Map.of("security.protocol", "SASL_PLAINTEXT"));
        assertThat(scripts.start(
                                "kafka-acls.sh",
                                "--list --bootstrap-server " + CLUSTER.bootstrapServers(),
                                "--command-config",
                                file)
                        .exits(1)
                        .err())
                .contains("'User:bob' lacks DESCRIBE");
    }

    @Test
    void aPrincipalThatNoRuleFitsIsRefused() {
        assertThatThrownBy(() -> BothClients.callWithOurs(CLUSTER, Kdc.login(KDC.jaasOf("carol"))))
                .hasMessageContaining("no rule of sasl.kerberos.principal.to.local.rules");
    }

    @Test
    void aWrongKeytabIsNamed() throws Exception {
        assertThatThrownBy(() -> BothClients.callWithOurs(
                        CLUSTER, Kdc.login(Kdc.jaas(Kdc.keytabOptions("Alice", KDC.keytab("bob"))))))
                .hasMessageContaining("has no key for Alice@" + Kdc.REALM);
        String outdated = KDC.jaasOf("Anna");
        KDC.changeKeys("Anna");
        assertThatThrownBy(() -> BothClients.callWithOurs(CLUSTER, Kdc.login(outdated)))
                .hasMessageContaining("Kerberos login of Anna@" + Kdc.REALM + " failed");
    }

    @Test
    void aTicketForAnotherServiceOrNoTicketIsRefused() throws Exception {
        KDC.keytab(KDC.service.replace("kafka", "http"));
        assertThatThrownBy(() -> BothClients.callWithOurs(
                        CLUSTER, merge(Kdc.login(KDC.jaasOf("Alice")), Map.of("sasl.kerberos.service.name", "http"))))
                .hasMessageContaining("Authentication failed in Kerberos");
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            SaslWire.begin(wire, "GSSAPI");
            assertThat(SaslWire.step(wire, new byte[] {0x60, 3, 1, 2, 3}).errorCode())
                    .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
        }
    }
}
