package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Header;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DumpLogScriptTest extends ScriptFixture {
    private static final String FIRST = "00000000000000000000";

    @Test
    void printsEveryCodecAndMarkersInKafkasLayout() throws IOException {
        var batches = new ArrayList<RecordBatch>();
        for (Compression codec : Compression.values()) {
            batches.add(batch(codec, "é-" + codec));
        }
        batches.add(new Marker(7, (short) 1, true, 4).toBatch(2000));
        write(FIRST + ".log", batches);

        List<String> lines = dump("--print-data-log --files", FIRST + ".log")
                .exits(0)
                .out()
                .lines()
                .toList();

        assertThat(lines)
                .startsWith(
                        "Dumping " + FIRST + ".log",
                        "Log starting offset: 0",
                        "baseOffset: 0 lastOffset: 1 count: 2 baseSequence: 5 lastSequence: 6 producerId: 7"
                                + " producerEpoch: 1 partitionLeaderEpoch: 3 isTransactional: false isControl: false"
                                + " deleteHorizonMs: OptionalLong.empty position: 0 CreateTime: 1001 size: 86 magic: 2"
                                + " compresscodec: none crc: "
                                + Integer.toUnsignedString(batches.get(0).storedCrc()) + " isvalid: true",
                        "| offset: 0 CreateTime: 1000 keySize: 1 valueSize: 7 sequence: 5 headerKeys: [h] key: k payload: é-NONE",
                        "| offset: 1 CreateTime: 1001 keySize: -1 valueSize: -1 sequence: 6 headerKeys: []")
                .endsWith("| offset: 10 CreateTime: 2000 keySize: 4 valueSize: 6 sequence: -1 headerKeys: []"
                        + " endTxnMarker: COMMIT coordinatorEpoch: 4");
        assertThat(dump("--print-data-log --skip-record-metadata --files", FIRST + ".log")
                        .exits(0)
                        .out()
                        .lines()
                        .filter(line -> line.startsWith("|")))
                .containsExactlyElementsOf(Stream.of(Compression.values())
                        .map(codec -> "| key: k payload: é-" + codec)
                        .toList());
        assertThat(dump("--max-bytes 100 --files", FIRST + ".log").exits(0).out())
                .hasLineCount(3);
    }

    @Test
    void goesOnPastADamagedBatchAndTellsATornTailFromReservedZeros() throws IOException {
        RecordBatch damaged = batch(Compression.GZIP, "lost");
        damaged.bytes().putInt(RecordBatch.HEADER_BYTES, -1);
        Path torn = write("torn.log", List.of(damaged, batch(Compression.NONE, "kept")));
        Files.write(torn, new byte[] {0, 0, 0, 4, 9}, StandardOpenOption.APPEND);
        Path reserved = write("reserved.log", List.of(batch(Compression.NONE, "live")));
        Files.write(reserved, new byte[5000], StandardOpenOption.APPEND);

        Run run = dump("--print-data-log --files torn.log,absent.log,reserved.log")
                .exits(1);

        assertThat(run.out())
                .containsSubsequence(
                        "isvalid: false",
                        "payload: kept",
                        "Found 5 invalid bytes at the end of torn.log",
                        "payload: live")
                .containsOnlyOnce("invalid bytes");
        assertThat(run.err())
                .hasLineCount(3)
                .contains("records at position 0", "absent.log: there is no such file", "5000 zeros");
    }

    @Test
    void readsBeyondTwoGibibytesWithASmallHeap() throws IOException {
        int hugeBytes = 1100 << 20;
        try (var sparse = new RandomAccessFile(directory.resolve("huge.log").toFile(), "rw")) {
            for (int at = 0; at < 3; at++) {
                RecordBatch batch = batch(Compression.NONE, "far");
                batch.stamp(2L * at, 0);
                byte[] bytes = bytesOf(batch);
                if (at < 2) {
                    ByteBuffer.wrap(bytes).putInt(Long.BYTES, hugeBytes - Long.BYTES - Integer.BYTES);
                }
                sparse.seek((long) at * hugeBytes);
                sparse.write(bytes);
            }
        }
        scripts.environment.put("KAFKA_HEAP_OPTS", "-Xmx32m");

        Run run = dump("--print-data-log --files huge.log").exits(1);

        assertThat(run.out()).containsSubsequence("position: " + 2L * hugeBytes, "isvalid: true", "payload: far");
        assertThat(run.err()).hasLineCount(2).contains("needs a heap");
    }

    @Test
    void decodesARunningNodesCoordinatorsAndChecksItsSideFiles() throws Exception {
        var settings = Map.of("offsets.topic.num.partitions", "1", "transaction.state.log.num.partitions", "1");
        try (var cluster = TestCluster.of(1, settings).start()) {
            useGroupsAndTransactions(cluster.bootstrapServers());
            Path data = cluster.layout().logDirectory(1);

            assertThat(dump("--offsets-decoder --files", data.resolve("__consumer_offsets-0/" + FIRST + ".log"))
                            .exits(0)
                            .out())
                    .contains(
                            "key: {\"type\":\"1\",\"data\":{\"group\":\"classic\",\"topic\":\"t\",\"partition\":0}}"
                                    + " payload: {\"version\":\"4\",\"data\":{\"offset\":",
                            "\"assignment\":{\"assignedPartitions\":[{\"topic\":\"t\",\"partitions\":[0]}]}",
                            "{\"groupId\":\"consumer\",\"memberId\":",
                            "\"topics\":[\"t\"],\"pattern\":\"\"");
            Path transactions = data.resolve("__transaction_state-0/" + FIRST + ".log");
            assertThat(dump("--transaction-log-decoder --files", transactions)
                            .exits(0)
                            .out())
                    .contains("{\"transactionalId\":\"tx\"}", "\"transactionStatus\":\"PrepareAbort\"");
            assertThat(dump("--offsets-decoder --files", data.resolve("t-0/" + FIRST + ".log"))
                            .exits(1)
                            .err())
                    .startsWith("Cannot decode the record at offset 0");

            cluster.stop(1);
            checkSideFiles(data);
        }
    }

    private void checkSideFiles(Path data) throws IOException {
        Path index = data.resolve("t-0/" + FIRST + ".index");
        assertThat(dump(
                                "--files",
                                index,
                                data.resolve("t-0/00000000000000000002.snapshot"),
                                data.resolve("t-0/topic.id"),
                                data.resolve("partitions.checkpoint"))
                        .exits(0)
                        .out())
                .contains("\noffset: 0 position: 0\n", "firstOffset: 0 lastOffset: 1\n", "\ntopicId: ")
                .contains("currentTxnFirstOffset: OptionalLong.empty", "partition: t-0 ", "highWatermark: 2\n");
        assertThat(dump("--index-sanity-check --files", index).exits(0).out()).endsWith(" passed sanity check.\n");

        Files.copy(index, directory.resolve(FIRST + ".index"));
        write(FIRST + ".log", List.of(batch(Compression.NONE, "another history")));
        assertThat(dump("--verify-index-only --files", FIRST + ".index")
                        .exits(0)
                        .err())
                .startsWith("Mismatches in :");
        assertThat(dump("--index-sanity-check --files", FIRST + ".index")
                        .exits(1)
                        .err())
                .contains("does not fit its segment");
    }

    private static void useGroupsAndTransactions(String servers) {
        try (var producer = new KafkaProducer<>(
                Map.<String, Object>of("bootstrap.servers", servers, "transactional.id", "tx"),
                new StringSerializer(),
                new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", "k", "v"));
            producer.flush();
            producer.abortTransaction();
        }
        for (String protocol : List.of("classic", "consumer")) {
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers", servers,
                    "group.id", protocol,
                    "group.protocol", protocol,
                    "auto.offset.reset", "earliest");
            try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
                consumer.subscribe(List.of("t"));
                await().atMost(Scripts.TIMEOUT).pollInSameThread().until(() -> {
                    consumer.poll(Duration.ofMillis(100));
                    return consumer.assignment().stream().anyMatch(partition -> consumer.position(partition) == 2);
                });
                consumer.commitSync();
            }
        }
    }

    private Run dump(Object... words) throws IOException {
        return scripts.start("kafka-dump-log.sh", words);
    }

    private Path write(String name, List<RecordBatch> batches) throws IOException {
        Path file = directory.resolve(name);
        try (var out = Files.newOutputStream(file)) {
            long offset = 0;
            for (RecordBatch batch : batches) {
                batch.stamp(offset, 3);
                offset = batch.nextOffset();
                out.write(bytesOf(batch));
            }
        }
        return file;
    }

    private static RecordBatch batch(Compression codec, String value) {
        return new BatchBuilder(codec)
                .producer(7, (short) 1, 5)
                .add(1000, "k".getBytes(UTF_8), value.getBytes(UTF_8), List.of(new Header("h", null)))
                .add(1001, null, null, List.of())
                .build();
    }

    private static byte[] bytesOf(RecordBatch batch) {
        var bytes = new byte[batch.sizeInBytes()];
        batch.bytes().get(bytes);
        return bytes;
    }
}
