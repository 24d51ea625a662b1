package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.GroupListing;
import io.millrace.v1.QueuePartition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each test's topic and share group have the same name. */
@Tag("slow")
class ShareScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, Map.of("offsets.topic.num.partitions", "1"));

    @AutoClose
    private final Admin admin = Admin.connect(CLUSTER.bootstrapServers());

    @Test
    void aShareGroupTakesOverFromAConsumerGroupAndEachToolKeepsToItsType() throws IOException {
        write("seeded", List.of("a", "b", "c", "d"));
        admin.groups()
                .alterOffsets("old", Map.of(new TopicPartition("seeded", 0), new OffsetAndMetadata(1)))
                .join();
        Path plan = run("consumer-groups", "--reset-offsets --group old --all-topics --to-current --dry-run --export")
                .exits(0)
                .outFile();

        assertThat(words(run("share-groups", "--reset-offsets --group seeded --execute --from-file " + plan)))
                .containsExactly("GROUP TOPIC PARTITION NEW-OFFSET", "seeded seeded 0 1");

        Run dryRun = run("share-groups", "--reset-offsets --group seeded --all-topics --to-latest --dry-run --export");
        Run consumerGroups = run("consumer-groups", "--list");
        Run shareGroups = run("share-groups", "--list --state empty");
        Run all = run("groups", "--list");
        Run wrongType = run("share-groups", "--delete --group old");
        assertThat(words(dryRun)).containsExactly("seeded,0,4");
        assertThat(words(consumerGroups)).containsExactly("old");
        assertThat(words(shareGroups))
                .contains("GROUP STATE", "seeded Empty")
                .noneMatch(line -> line.startsWith("old"));
        assertThat(words(all))
                .contains("GROUP TYPE PROTOCOL", "seeded Share share")
                .anyMatch(line -> line.startsWith("old C"));
        assertThat(wrongType.exits(0).out()).contains("Group 'old' is not a share group.");
        assertThat(run("share-groups", "--describe --group seeded").exits(0).out())
                .isEqualTo("""

                GROUP           TOPIC           PARTITION  START-OFFSET  LAG
                seeded          seeded          0          1             3
                """);

        assertThat(words(run("share-groups", "--delete-offsets --group seeded --topic seeded")))
                .containsExactly("TOPIC STATUS", "seeded Successful");
        assertThat(admin.queues().describe("seeded").join()).isEmpty();
        assertThat(words(run("share-groups", "--delete --group seeded")))
                .containsExactly("Deletion of requested share groups ('seeded') was successful.");
        assertThat(admin.groups().list().join())
                .extracting(GroupListing::getGroupId)
                .contains("old")
                .doesNotContain("seeded");
    }

    @Test
    void theConsoleConsumerSettlesOnlyWhatItHasPrinted() throws IOException {
        write("printed", List.of("a", "b", "c"));
        configure("printed", Map.of());
        String common = "--topic printed --group printed --formatter-property print.delivery=true";

        Run released = run("console-share-consumer", common, "--max-messages 1 --release")
                .exits(0);
        assertThat(released.out()).isEqualTo("Delivery:1\ta\n");
        assertThat(released.err()).isEqualTo("Processed a total of 1 messages\n");

        Run running = run("console-share-consumer", common).awaitOutput("\tc\n");
        Run members = run("share-groups", "--describe --group printed --members");
        Run state = run("share-groups", "--describe --group printed --state");
        Run reset = run("share-groups", "--reset-offsets --group printed --topic printed --to-earliest --execute");
        assertThat(words(members).get(1)).matches("printed \\S+ \\S+ console-share-consumer 1 printed:0");
        assertThat(words(state).get(1)).endsWith("(1) Stable 1");
        assertThat(reset.exits(1).err()).contains("Share group 'printed' is not empty.");
        assertThat(running.terminate().exits(143).out()).isEqualTo("Delivery:2\ta\nDelivery:1\tb\nDelivery:1\tc\n");
        assertThat(lagOf("printed")).isZero();
        assertThat(run("console-share-consumer", common, "--timeout-ms 1")
                        .exits(0)
                        .out())
                .isEmpty();
    }

    @Test
    void aRecordThatCannotBeShownIsRejectedOnlyOnRequestAndCanBeRedriven() throws IOException {
        write("mixed", List.of("four", "too long"));
        admin.topics()
                .create(NewTopic.named("dlq.mixed").config("errors.deadletterqueue.group.enable", "true"))
                .join();
        configure("mixed", Map.of("errors.deadletterqueue.topic.name", "dlq.mixed"));
        String common = "--topic mixed --group mixed --value-deserializer IntegerDeserializer";

        Run halted = run("console-share-consumer", common).exits(1);
        assertThat(halted.out()).hasLineCount(1);
        assertThat(halted.err()).contains("offset 1", "--reject-message-on-error");
        assertThat(words(queue("status --group mixed")))
                .containsExactly(
                        "TOPIC PARTITION START-OFFSET LAG IN-FLIGHT WAITING DEAD-LETTERS-PENDING PROBLEM",
                        "mixed 0 1 1 0 0 0 -");
        assertThat(run("console-share-consumer", common, "--reject-message-on-error --max-messages 1")
                        .exits(0)
                        .out())
                .isEmpty();
        await().atMost(Scripts.TIMEOUT).until(() -> lagOf("mixed") == 0);

        assertThat(queue("redrive --group mixed --dry-run").exits(0).out())
                .contains("Dry run", "dlq.mixed", " 1 requeued");
        assertThat(lagOf("mixed")).isZero();
        assertThat(queue("redrive --group mixed --max-records 5 --json")
                        .exits(0)
                        .json()
                        .getAsJsonObject()
                        .get("requeued")
                        .getAsLong())
                .isOne();
        assertThat(queue("status --group mixed --json").exits(0).out()).contains("\"lag\": 1", "\"problem\": null");
        assertThat(run("console-share-consumer", "--topic mixed --group mixed --max-messages 1")
                        .exits(0)
                        .out())
                .isEqualTo("too long\n");
    }

    @Test
    void thePerformanceTestAcceptsWhatItCounts() throws IOException {
        write("load", Collections.nCopies(1024, "x".repeat(1024)));
        configure("load", Map.of());

        List<String> lines = words(run(
                "share-consumer-perf-test",
                "--topic load --group load --num-records 1024 --threads 2 --show-consumer-stats --date-format yyyy"));

        assertThat(lines)
                .satisfiesExactly(
                        line -> assertThat(line)
                                .isEqualTo(
                                        "start.time, end.time, data.consumed.in.MB, MB.sec, nMsg.sec, data.consumed.in.nMsg, fetch.time.ms"),
                        line -> assertThat(line)
                                .startsWith("Share consumer 1 having client id perf-share-consumer-client-1 "),
                        line -> assertThat(line)
                                .startsWith("Share consumer 2 having client id perf-share-consumer-client-2 "),
                        line -> assertThat(line).matches("\\d{4}, \\d{4}, 1\\.0000, [\\d.]+, [\\d.]+, 1024, \\d+"));
        assertThat(lagOf("load")).isZero();
    }

    private Run run(String tool, String... words) throws IOException {
        return scripts.start(
                "kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private Run queue(String words) throws IOException {
        return scripts.start("millrace", "queue", words, "--bootstrap-server " + CLUSTER.address(1));
    }

    /** The lines of a run that succeeds, without blank ones and padding. */
    private static List<String> words(Run run) throws IOException {
        return run.exits(0)
                .out()
                .lines()
                .filter(line -> !line.isBlank())
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }

    private long lagOf(String group) {
        QueuePartition partition = admin.queues().describe(group).join().get(0);
        assertThat(partition.hasLag()).isTrue();
        return partition.getLag();
    }

    private void configure(String group, Map<String, String> settings) {
        var all = new HashMap<>(settings);
        all.put("share.auto.offset.reset", "earliest");
        admin.configs()
                .alter(ConfigResource.newBuilder().setGroup(group).build(), all, List.of())
                .join();
    }

    private void write(String topic, List<String> values) {
        admin.topics().create(NewTopic.named(topic).partitions(1)).join();
        try (var producer = Producer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(CLUSTER.bootstrapServers())
                .build()) {
            values.forEach(value -> producer.send(ProducerRecord.of(topic, value)));
        }
    }
}
