package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.Scripts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** As many HTTP clients as the node admits, on a small heap that is full of groups or of topics. */
@Tag("slow")
class HttpMemoryTest {
    private static final int READERS = 32;
    private static final int PARTITIONS = 10;
    private static final int TOPICS = 5000;
    private static final int COMMITS_AT_ONCE = 200;
    private static final int MAX_GROUPS = 1_000_000;

    @TempDir
    Path directory;

    @Test
    void pagesOfManyGroupsAndOfAHugeRecordFitTheHeap() throws Exception {
        ExecutorService readers = Executors.newFixedThreadPool(READERS);
        try (var cluster = ProcessCluster.withHeap(directory, "128m");
                var clients = new StockClients(cluster.layout.bootstrapServers());
                var scripts = new Scripts(directory)) {
            clients.createTopic("t", Map.of(), Collections.nCopies(PARTITIONS, List.of(1)));
            try (var producer = new KafkaProducer<>(
                    clients.with(Map.of(
                            "compression.type", "zstd", "max.request.size", 64 << 20, "buffer.memory", 128 << 20)),
                    new StringSerializer(),
                    new StringSerializer())) {
                producer.send(new ProducerRecord<>("t", 0, null, "x".repeat(60_000_000)))
                        .get();
            }
            clients.admin
                    .alterConsumerGroupOffsets("first", Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0)))
                    .all()
                    .get();
            try (var wire = new RawKafkaConnection(cluster.layout.address(1))) {
                addGroupsUntilRefused(wire);
            }

            var pages = new NodeHttpClient(cluster.layout.address(1));
            for (String path : List.of("/metrics", "/console/groups", "/console/records?topic=t")) {
                Callable<Integer> read = () -> pages.get(path).statusCode();
                for (Future<Integer> status : readers.invokeAll(Collections.nCopies(READERS, read))) {
                    assertThat(status.get()).as(path).isEqualTo(200);
                }
            }

            assertThat(pages.view("records?topic=t").toString()).contains("\"size\":60000000");
            assertThat(pages.view("groups").get("incomplete").getAsBoolean()).isTrue();
            assertThat(scripts.start("millrace", "doctor --bootstrap-server", cluster.layout.address(1))
                            .exits(1)
                            .out())
                    .contains("of groups and offsets, and refuses new ones beyond");
            assertThat(cluster.output(1)).doesNotContain("OutOfMemoryError");
        } finally {
            readers.shutdown();
        }
    }

    @Test
    void scrapesOfManyBusyTopicsAndLongClientIdsFitTheHeap() throws Exception {
        ExecutorService readers = Executors.newFixedThreadPool(READERS);
        try (var cluster = ProcessCluster.withHeap(directory, "128m");
                var clients = new StockClients(cluster.layout.bootstrapServers());
                var wire = new RawKafkaConnection(cluster.layout.address(1))) {
            List<String> topics = IntStream.range(0, TOPICS)
                    .mapToObj(i -> "t".repeat(240) + i)
                    .toList();
            for (List<String> some : Lists.partition(topics, 500)) {
                clients.admin
                        .createTopics(some.stream()
                                .map(name -> new NewTopic(name, 1, (short) 1))
                                .toList())
                        .all()
                        .get();
            }
            for (int i = 0; i < TOPICS; i++) {
                wire.setClientId(i + "c".repeat(30_000));
                assertThat(write(wire, topics.get(i))).isEqualTo(Errors.NONE);
            }

            var pages = new NodeHttpClient(cluster.layout.address(1));
            Callable<Integer> scrape = () -> pages.get("/metrics").statusCode();
            for (Future<Integer> status : readers.invokeAll(Collections.nCopies(READERS, scrape))) {
                assertThat(status.get()).isEqualTo(200);
            }
            assertThat(pages.sumOf("topic_produced_records_total")).isEqualTo(TOPICS);
            assertThat(pages.sumOf("client_produced_records_total")).isEqualTo(TOPICS);
            assertThat(cluster.output(1)).doesNotContain("OutOfMemoryError");
        } finally {
            readers.shutdown();
        }
    }

    private static Errors write(RawKafkaConnection wire, String topic) throws IOException {
        var request = new ProduceRequestData().setAcks((short) 1).setTimeoutMs(60_000);
        var batch = MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(new byte[1]));
        request.topicData()
                .add(new TopicProduceData()
                        .setName(topic)
                        .setPartitionData(List.of(new PartitionProduceData().setRecords(batch))));
        return Errors.forCode(wire.call(request, 9, ProduceResponseData.class)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(0)
                .errorCode());
    }

    private static void addGroupsUntilRefused(RawKafkaConnection wire) throws IOException {
        var topic = new OffsetCommitRequestTopic()
                .setName("t")
                .setPartitions(IntStream.range(0, PARTITIONS)
                        .mapToObj(index -> new OffsetCommitRequestPartition().setPartitionIndex(index))
                        .toList());
        Errors last = Errors.NONE;
        for (int added = 0; last != Errors.POLICY_VIOLATION; added += COMMITS_AT_ONCE) {
            assertThat(added).isLessThan(MAX_GROUPS);
            for (int i = added; i < added + COMMITS_AT_ONCE; i++) {
                wire.send(wire.frame(
                        new OffsetCommitRequestData()
                                .setGroupId("g".repeat(95) + i)
                                .setTopics(List.of(topic)),
                        9));
            }
            for (int i = 0; i < COMMITS_AT_ONCE; i++) {
                last = Errors.forCode(wire.receive(OffsetCommitResponseData.class)
                        .topics()
                        .get(0)
                        .partitions()
                        .get(0)
                        .errorCode());
            }
        }
    }
}
