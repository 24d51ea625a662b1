package io.millrace.system.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.Scripts.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** kafka-acls.sh, and kafka-configs.sh for users and clients. The expected lines are those of Kafka 4.4's tools. */
@Tag("slow")
class SecurityScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(1, Map.of());

    private static final String TOPIC = "ResourcePattern(resourceType=TOPIC, name=t, patternType=LITERAL)";
    private static final String WRITE = "(principal=User:a, host=*, operation=WRITE, permissionType=ALLOW)";

    @Test
    void aclsAreAddedListedAndRemoved() throws IOException {
        CLUSTER.setAcls();
        String rule = " --allow-principal User:a --operation Write --topic t";
        assertThat(run("acls", "--add" + rule).exits(0).out())
                .isEqualTo("Adding ACLs for resource `" + TOPIC + "`: \n \t" + WRITE + "\n\n");
        assertThat(run("acls", "--list").exits(0).out())
                .isEqualTo("Current ACLs for resource `" + TOPIC + "`:\n\t" + WRITE + "\n\n");
        assertThat(run("acls", "--add --allow-principal User:a --producer --consumer --topic t --group g")
                        .exits(0)
                        .out())
                .startsWith("Acl (pattern=" + TOPIC + ", entry=" + WRITE + ") already exists.\n")
                .contains("CREATE", "resourceType=GROUP");

        assertThat(run("acls", "--remove" + rule).exits(1).err()).contains("--force");
        assertThat(run("acls", "--remove --topic t").type("y\n").exits(0).out())
                .startsWith("Are you sure you want to delete all ACLs");
        assertThat(run("acls", "--list --json").exits(0).out())
                .contains("\"resource_name\": \"g\"")
                .doesNotContain("TOPIC");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            acls    | --add --topic t                                          | --allow-principal
            acls    | --add --allow-principal a --topic t                      | User:alice
            acls    | --add --allow-principal User:a --operation Read --cluster | only supports operations
            acls    | --remove --force --operation Read --topic t              | Say whose
            configs | --alter --user u --add-config SCRAM-SHA-256=[hunter2]    | password=PASSWORD
            configs | --alter --user u --add-config SCRAM-SHA-265=[password=hunter2] | SCRAM-SHA-256
            configs | --alter --user u --add-config SCRAM-SHA-256=[password=hunter2  | bracket
            """)
    void aMistakeGetsOneLineWithoutThePassword(String tool, String flags, String reason) throws IOException {
        assertThat(run(tool, flags).exits(1).err())
                .hasLineCount(1)
                .contains(reason)
                .doesNotContain("hunter2");
    }

    @Test
    void addressesAndClientsGetTheOtherQuotas() throws IOException {
        assertThat(run("configs", "--alter --ip 192.0.2.1 --add-config connection_creation_rate=10")
                        .exits(0)
                        .out())
                .isEqualTo("Completed updating config for ip 192.0.2.1.\n");
        run(
                        "configs",
                        "--alter --client c --add-config request_percentage=0.5 --delete-config controller_mutation_rate")
                .exits(0);

        assertThat(run("configs", "--describe --entity-type ips").exits(0).out())
                .isEqualTo("Quota configs for ip '192.0.2.1' are connection_creation_rate=10.0\n");
        assertThat(run("configs", "--describe --client c").exits(0).out())
                .isEqualTo("Quota configs for client-id 'c' are request_percentage=0.5\n");
    }

    @Test
    void usersGetCredentialsAndQuotas() throws IOException {
        assertThat(run("configs", "--alter --user carol --add-config SCRAM-SHA-512=[iterations=8192,password=a,b=c]")
                        .exits(0)
                        .out())
                .isEqualTo("Completed updating config for user carol.\n");
        run(
                        "configs",
                        "--alter --entity-type clients --entity-default --entity-type users --entity-name carol --add-config producer_byte_rate=1024,consumer_byte_rate=2e7")
                .exits(0);

        assertThat(run("configs", "--describe --entity-type users").exits(0).out())
                .isEqualTo("SCRAM credential configs for user-principal 'carol' are SCRAM-SHA-512=iterations=8192\n");
        assertThat(run("configs", "--describe --entity-type users --entity-type clients")
                        .exits(0)
                        .out())
                .isEqualTo(
                        "Quota configs for user-principal 'carol', the default client-id are consumer_byte_rate=2.0E7, producer_byte_rate=1024.0\n");
        assertThat(runAs(SecuredCluster.login("SCRAM-SHA-512", "carol", "a,b=c"), "acls", "--list")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("'User:carol' lacks DESCRIBE");
        assertThat(runAs(SecuredCluster.login("SCRAM-SHA-512", "carol", "hunter2"), "console-producer", "--topic t")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("Invalid username or password")
                .doesNotContain("hunter2");
    }

    private Run run(String tool, String flags) throws IOException {
        return runAs(SecuredCluster.login("PLAIN", "admin", "admin-secret"), tool, flags);
    }

    private Run runAs(Map<String, String> login, String tool, String flags) throws IOException {
        Path file = Scripts.writeProperties(directory.resolve("client.properties"), login);
        return scripts.start(
                "kafka-" + tool + ".sh",
                "--bootstrap-server " + CLUSTER.nodes.bootstrapServers(),
                "--command-config",
                file,
                flags);
    }
}
