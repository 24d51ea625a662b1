package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.BrokerServer;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ToolScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void linesComeBackByteForByte() throws IOException {
        byte[] notUtf8 = "caf\u00e9\n".getBytes(ISO_8859_1);
        run("console-producer", "--topic bytes --compression-codec")
                .type("\uFEFFone\r\n\n  two\t\n你好\n")
                .type(notUtf8)
                .type("last")
                .exits(0);

        Run consumer = run("console-consumer", "--topic bytes --from-beginning --max-messages 6")
                .exits(0);

        assertThat(new String(consumer.outBytes(), ISO_8859_1))
                .isEqualTo(new String("one\n\n  two\t\n你好\n".getBytes(UTF_8), ISO_8859_1) + "caf\u00e9\nlast\n");
        assertThat(consumer.err()).isEqualTo("Processed a total of 6 messages\n");
    }

    @Test
    void keysAndHeadersAreParsedAndPrinted() throws IOException {
        run(
                        "console-producer",
                        "--topic fields --property parse.key=true --property key.separator==",
                        "--property parse.headers=true --property null.marker=-")
                .type("a:1\tskipped=0\na:1,b:-\tk=v=w\n-\t-=-\n")
                .exits(0);

        String printing = "--property print.offset=true --property print.headers=true --property print.key=true";
        assertThat(run("console-consumer", "--topic fields --partition 0 --offset 1 --max-messages 2", printing)
                        .exits(0)
                        .out())
                .isEqualTo("Offset:1\ta:1,b:null\tk\tv=w\nOffset:2\tNO_HEADERS\tnull\tnull\n");
    }

    @Test
    void aLineThatIsNotWrittenFailsTheProducerButNotItsNeighbours() throws IOException {
        create("strict", Map.of("max.message.bytes", "500"), List.of(1));
        Run producer = run("console-producer", "--topic strict --property parse.key=true")
                .type("k\tbefore\nk\t" + "x".repeat(600) + "\nk\tafter\nno key\nk\tnever read\n");

        assertThat(producer.exits(1).err()).contains("Line 2 was not written", "Stopped at line 4");
        assertThat(run("console-consumer", "--topic strict --from-beginning --timeout-ms 2000")
                        .exits(0)
                        .out())
                .isEqualTo("before\nafter\n");
    }

    @Test
    void aSignalSendsTheLinesThatLinger() throws IOException {
        create("lingering", Map.of(), List.of(1));
        // The refusal of the second line shows that the first has been read.
        Run producer = run(
                        "console-producer", "--topic lingering --timeout 25000 --command-property max.request.size=200")
                .type("kept\n" + "x".repeat(300) + "\n")
                .awaitOutput("Line 2 was not written");

        producer.terminate().process().onExit().join();

        assertThat(producer.exits(143).err()).hasLineCount(1);
        assertThat(run("console-consumer", "--topic lingering --from-beginning --max-messages 1")
                        .exits(0)
                        .out())
                .isEqualTo("kept\n");
    }

    @Test
    void theConsumerSkipsMarkersAndDeletedRecordsAndOnRequestAbortedOnes() throws IOException {
        create("mixed", Map.of(), List.of(2));
        Map<String, Object> settings =
                Map.of("bootstrap.servers", CLUSTER.bootstrapServers(), "transactional.id", "mixer");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            for (String value : List.of("deleted", "first", "aborted", "last")) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>("mixed", value));
                producer.flush();
                if (value.equals("aborted")) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
        BrokerServer leader = CLUSTER.broker(2);
        assertThat(leader.recordDeleter()
                        .deleteBefore(leader.metadata().image().topic("mixed"), 0, 1, 30_000)
                        .join()
                        .value())
                .isOne();

        Run all = run(
                "console-consumer",
                "--topic mixed --partition 0 --offset 0 --command-property auto.offset.reset=earliest --max-messages 3");
        Run committed = run(
                "console-consumer", "--topic mixed --from-beginning --isolation-level read_committed --max-messages 2");

        assertThat(all.exits(0).out()).isEqualTo("first\naborted\nlast\n");
        assertThat(all.err()).contains("Reading continues as auto.offset.reset says");
        assertThat(committed.exits(0).out()).isEqualTo("first\nlast\n");
    }

    @Test
    void bothConsoleToolsSurviveTheLossOfTheirOnlyBootstrapNode() throws IOException {
        create("failover", Map.of(), List.of(1, 2, 3));
        String first =
                IntStream.range(0, 1_000).mapToObj(i -> "first " + i + "\n").collect(joining());
        String second = first.replace("first", "second").repeat(50);
        Run consumer = run("console-consumer", "--topic failover --from-beginning --max-messages 52000");
        Run producer = run("console-producer", "--topic failover").type(first);
        consumer.awaitOutput("first 999");

        producer.type(second);
        CLUSTER.stop(1);
        producer.type(first).exits(0);

        assertThat(consumer.exits(0).out()).isEqualTo(first + second + first);
        String describe = "--bootstrap-server " + CLUSTER.address(2) + " --describe --topic failover";
        assertThat(scripts.start("kafka-topics.sh", describe, "--under-replicated-partitions")
                        .exits(0)
                        .out())
                .hasLineCount(1)
                .contains("Isr: 2,3");
        assertThat(scripts.start("kafka-topics.sh", describe, "--unavailable-partitions --under-min-isr-partitions")
                        .exits(0)
                        .out())
                .isEmpty();
    }

    @Test
    void aClosedPipeEndsTheConsumerQuietly(@TempDir Path directory) throws IOException {
        run("console-producer", "--topic piped").type("line\n".repeat(50_000)).exits(0);
        Path consumer = Scripts.BIN.resolve("kafka-console-consumer.sh");
        Path pipeline = Files.writeString(directory.resolve("pipeline.sh"), "\"$@\" | head -n 1");

        Run run = scripts.start(
                "/bin/sh",
                pipeline,
                consumer,
                "--bootstrap-server " + CLUSTER.address(1),
                "--topic piped --from-beginning");

        assertThat(run.exits(0).out()).isEqualTo("line\n");
        assertThat(run.err()).isEmpty();
    }

    private Run run(String tool, String... words) throws IOException {
        return scripts.start(
                "kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private static void create(String name, Map<String, String> configs, List<Integer> replicas) {
        var topic = new TopicSpec(name, TopicSpec.DEFAULT, TopicSpec.DEFAULT, List.of(replicas), configs);
        assertThat(CLUSTER.broker(1)
                        .topics()
                        .create(Permissions.unrestricted(), topic, false, 30_000)
                        .join()
                        .isOk())
                .isTrue();
    }
}
