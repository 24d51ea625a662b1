package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ConsoleConsumerScriptTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, Map.of("offsets.topic.num.partitions", "1"));

    @AutoClose
    Admin admin;

    @AutoClose
    Producer<byte[], byte[]> producer;

    @BeforeEach
    void connect() {
        admin = Admin.connect(CLUSTER.bootstrapServers());
        producer = Producer.builder(Serde.bytes(), Serde.bytes())
                .bootstrapServers(CLUSTER.bootstrapServers())
                .build();
    }

    @Test
    void aGroupResumesAfterTheLastPrintedRecordHoweverItEnded() throws IOException {
        write("resumed", 0, "a", "b", "c", "d");
        String options = "--topic resumed --group resumed --from-beginning";

        assertThat(consume(options, "--max-messages 1").exits(0).out()).isEqualTo("a\n");
        assertThat(committed("resumed")).isEqualTo(1);

        Run peek = consume(options, "--max-messages 2 --consumer-property enable.auto.commit=false");
        assertThat(peek.exits(0).out()).isEqualTo("b\nc\n");

        Run signalled = consume(options).awaitOutput("d\n").terminate().exits(143);
        assertThat(signalled.out()).isEqualTo("b\nc\nd\n");
        assertThat(signalled.err()).isEqualTo("Processed a total of 3 messages\n");
        assertThat(committed("resumed")).isEqualTo(4);

        Run offsets = consume("--topic __consumer_offsets --from-beginning --formatter OffsetsMessageFormatter");
        assertThat(offsets.awaitOutput("\"offset\":4").out())
                .contains(
                        "{\"key\":{\"type\":1,\"data\":{\"group\":\"resumed\",\"topic\":\"resumed\",\"partition\":0}},"
                                + "\"value\":{\"version\":4,\"data\":{\"offset\":1,");
    }

    @Test
    void aRecordThatCannotBeShownIsNotCommittedUntilItIsSkipped() throws IOException {
        write("odd", 0, "\0\1", "too long", "\0\2");
        String options = "--topic odd --group odd --from-beginning --value-deserializer ShortDeserializer";

        Run stopped = consume(options).exits(1);
        assertThat(stopped.out()).isEqualTo("1\n");
        assertThat(stopped.err()).contains("offset 1 of odd-0", "--skip-message-on-error");
        assertThat(committed("odd")).isEqualTo(1);

        Run skipping =
                consume(options, "--skip-message-on-error --max-messages 2").exits(0);
        assertThat(skipping.out()).isEqualTo("2\n");
        assertThat(skipping.err()).contains("Skipped: The record at offset 1");
        assertThat(committed("odd")).isEqualTo(3);
    }

    @Test
    void whatAClosedPipeDidNotTakeIsNotCommitted() throws IOException {
        write("unread", 0, "a", "b");
        // The reader has long gone when the tool first writes.
        Run run = inShell("{ \"$@\"; echo \"exit $?\" >&2; } | true", "--topic unread --group unread --from-beginning");

        assertThat(run.exits(0).err()).isEqualTo("exit 0\n");
        assertThat(committed("unread")).isZero();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFullDiskGetsOneLineAndNothingIsCommitted() throws IOException {
        write("full", 0, "a");

        Run run = inShell("\"$@\" > /dev/full", "--topic full --group full --from-beginning");

        assertThat(run.exits(1).err()).hasLineCount(1).startsWith("Cannot write to standard output");
        assertThat(committed("full")).isZero();
    }

    @Test
    void newTopicsAndPartitionsAreReadFromTheirStart() throws IOException {
        write("log.first", 0, "one");
        write("log.secret", 0, "hidden");
        String options = "--include log\\.(?!secret).* --from-beginning --max-messages 3";
        Run alone = consume(options);
        Run member = consume(options, "--group logs");
        alone.awaitOutput("one");
        member.awaitOutput("one");

        admin.topics().grow("log.first", 2).join();
        write("log.first", 1, "two");
        write("log.second", 0, "three");

        assertThat(alone.exits(0).out().lines()).containsExactlyInAnyOrder("one", "two", "three");
        assertThat(member.exits(0).out().lines()).containsExactlyInAnyOrder("one", "two", "three");
    }

    @Test
    void aMissingTopicIsMadeOnlyOnRequest() throws IOException {
        Run mistyped = consume("--topic mistyped");
        consume("--topic wanted --timeout-ms 0 --command-property allow.auto.create.topics=true")
                .exits(0);

        assertThat(mistyped.exits(1).err()).hasLineCount(1).contains("'mistyped' does not exist", "--create");
        assertThat(admin.topics().list().join())
                .extracting(topic -> topic.getName())
                .contains("wanted")
                .doesNotContain("mistyped");
    }

    @Test
    void aMistakeGetsOneLine() throws IOException {
        admin.topics().create(NewTopic.named("plain")).join();
        var runs = new LinkedHashMap<Run, String>();
        runs.put(consume("--topic plain --partition 1"), "has no partition 1");
        runs.put(consume("--topic plain --partition 0 --group g"), "leave out --partition");
        runs.put(consume("--topic plain --group a --command-property group.id=b"), "group.id is 'b'");
        runs.put(consume("--topic plain --isolation-level dirty"), "not 'dirty'");

        for (var run : runs.entrySet()) {
            assertThat(run.getKey().exits(1).err()).hasLineCount(1).contains(run.getValue());
        }
    }

    private Run consume(String... words) throws IOException {
        return scripts.start(
                "kafka-console-consumer.sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private Run inShell(String script, String options) throws IOException {
        return scripts.start(
                "/bin/sh",
                Files.writeString(directory.resolve("around.sh"), script),
                Scripts.BIN.resolve("kafka-console-consumer.sh"),
                "--bootstrap-server " + CLUSTER.address(1),
                options);
    }

    private void write(String topic, int partition, String... values) {
        for (String value : values) {
            producer.sendAndWait(ProducerRecord.<byte[], byte[]>of(topic, value.getBytes(UTF_8))
                    .withPartition(partition));
        }
    }

    /** Each group here is named after its topic. */
    private long committed(String name) {
        return admin.groups()
                .offsets(name)
                .join()
                .get(new TopicPartition(name, 0))
                .offset();
    }
}
