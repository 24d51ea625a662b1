package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ConfigsScriptTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(2);

    @Test
    void aTopicsSettingsAreAddedDescribedAndDeleted() throws IOException {
        create("orders");
        assertThat(configs(
                                "--alter --entity-type topics --entity-name orders --add-config retention.ms=90000,cleanup.policy=[compact,delete]")
                        .exits(0)
                        .out())
                .isEqualTo("Completed updating config for topic orders.\n");
        assertThat(configs("--describe --topic orders").exits(0).out()).isEqualTo("""
                Dynamic configs for topic orders are:
                  cleanup.policy=compact,delete sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:cleanup.policy=compact,delete, DEFAULT_CONFIG:log.cleanup.policy=delete}
                  retention.ms=90000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=90000}
                """);

        Files.writeString(directory.resolve("topic.properties"), "\uFEFFsegment.ms = 60000 \r\n");
        configs("--alter --topic orders --delete-config cleanup.policy,retention.ms --add-config-file topic.properties")
                .exits(0);

        assertThat(configs("--describe --topic orders --json").exits(0).json()).isEqualTo(JsonParser.parseString("""
                [{"entity_type": "topics", "entity_name": "orders", "configs": [
                  {"name": "segment.ms", "value": "60000", "source": "DYNAMIC_TOPIC_CONFIG", "sensitive": false,
                   "read_only": false,
                   "synonyms": [{"name": "segment.ms", "value": "60000", "source": "DYNAMIC_TOPIC_CONFIG"}]}]}]
                """));
        assertThat(configs("--describe --topic orders --all").exits(0).out())
                .startsWith("All configs for topic orders are:\n")
                .contains("\n  retention.ms=604800000 ");
    }

    @Test
    void loggersAreAskedOfTheNamedBrokerWhicheverIsTheBootstrapServer() throws IOException {
        for (int id = 1; id <= 2; id++) {
            assertThat(scripts.start(
                                    "kafka-configs.sh",
                                    "--describe --broker-logger",
                                    id,
                                    "--bootstrap-server",
                                    CLUSTER.address(3 - id))
                            .exits(0)
                            .out())
                    .startsWith("Dynamic configs for broker-logger " + id + " are:");
        }
        assertThat(configs("--describe --broker-logger 9").exits(1).err())
                .hasLineCount(1)
                .contains("9");
    }

    @Test
    void oneBadValueRefusesTheWholeChange() throws IOException {
        create("strict");
        assertThat(configs("--alter --topic strict --add-config segment.ms=60000,retention.ms=soon")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("retention.ms", "soon");
        assertThat(CLUSTER.broker(1).metadata().image().topic("strict").configs())
                .isEqualTo(Map.of());
        assertThat(configs("--alter --topic absent --add-config retention.ms=1")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("absent");
        assertThat(configs("--describe --topic absent").exits(1).err())
                .hasLineCount(1)
                .contains("The topic 'absent' doesn't exist", "--entity-type topics");
        assertThat(configs("--describe --group absent").exits(0).out())
                .isEqualTo("The group 'absent' doesn't exist and doesn't have dynamic config.\n");
    }

    @Test
    void eachBrokerIsAskedForItsOwnSettings() throws IOException {
        configs("--alter --broker-defaults --add-config log.segment.bytes=2000000")
                .exits(0);
        configs("--alter --broker 2 --add-config log.segment.bytes=3000000").exits(0);

        assertThat(configs("--describe --entity-type brokers").exits(0).out().replaceAll(" sensitive.*", ""))
                .isEqualTo("""
                        Dynamic configs for broker 1 are:
                        Dynamic configs for broker 2 are:
                          log.segment.bytes=3000000
                        Default configs for brokers in the cluster are:
                          log.segment.bytes=2000000
                        """);
    }

    @Test
    void aGroupThatHasOnlySettingsIsListed() throws IOException {
        configs("--alter --group <new> --add-config consumer.session.timeout.ms=50000")
                .exits(0);

        assertThat(configs("--describe --entity-type groups").exits(0).out())
                .startsWith("Dynamic configs for group <new> are:\n  consumer.session.timeout.ms=50000 ");
    }

    private Run configs(String words) throws IOException {
        return scripts.start("kafka-configs.sh", "--bootstrap-server " + CLUSTER.address(1), words);
    }

    private static void create(String topic) {
        try (var admin = Admin.connect(CLUSTER.address(1).toString())) {
            admin.topics().create(NewTopic.named(topic)).join();
        }
    }
}
