package io.millrace.system.grpc;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.millrace.system.grpc.ConsumeStreamClient.join;
import static io.millrace.system.grpc.ConsumeStreamClient.joined;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.fetch;
import static io.millrace.system.grpc.GrpcStubs.offset;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerSequence;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class CleanedLogsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = GrpcStubs.clusterWithShortIntervals();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @Test
    void recordsAreDeletedThroughAnyBrokerEvenInsideABatch() {
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "a", "b", "c", "d");

        for (int node = 1; node <= 3; node++) {
            assertThat(deleteBefore(node, topic, node)).isEqualTo(node);
        }

        assertThat(stubs.readAll(1, fetch(topic, 3))).containsExactly("d");
        assertRefused(OUT_OF_RANGE, "OFFSET_OUT_OF_RANGE", () -> stubs.readAll(1, fetch(topic, 2)));
        assertRefused(OUT_OF_RANGE, "OFFSET_OUT_OF_RANGE", () -> deleteBefore(1, topic, 5));
        assertRefused(NOT_FOUND, "UNKNOWN_TOPIC_OR_PARTITION", () -> deleteBefore(1, "absent", 0));
        assertThat(deleteBefore(3, topic, -1)).isEqualTo(4);
    }

    @Test
    void everyReaderGetsPastWhatCompactionLeaves() {
        String topic = stubs.topicLedBy(
                Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"), 2);
        long producer = stubs.records(1)
                .initProducer(InitProducerRequest.getDefaultInstance())
                .getId();
        // A producer's last batch stays behind as an empty header.
        stubs.records(1)
                .produce(keyed(topic, "k=1", "k=2")
                        .setPartition(0)
                        .setCompression(io.millrace.v1.Compression.COMPRESSION_ZSTD)
                        .setProducer(ProducerSequence.newBuilder().setId(producer))
                        .build());
        stubs.records(1).produce(keyed(topic, "k=3").build());
        stubs.records(1).produce(keyed(topic, "k=4", "j=1", "k=5").build());
        stubs.records(1).produce(keyed(topic, "k=6").build());
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            stubs.records(1).produce(keyed(topic, "z=0").build());
            return kept(stubs.readAll(1, topic, 0)).size() == 2;
        });

        for (int start = 0; start <= 6; start++) {
            assertThat(kept(stubs.readAll(1 + start % 3, fetch(topic, start).setMaxBytes(1))))
                    .isEqualTo(start <= 4 ? List.of("j=1", "k=6") : List.of("k=6"));
        }
        assertThat(joined(stubs, 3, join("compacted", topic).setMaxBytes(1)).untilValues(2))
                .containsExactly("j=1", "k=6");
        assertRefused(INVALID_ARGUMENT, "POLICY_VIOLATION", () -> deleteBefore(1, topic, 1));
    }

    private long deleteBefore(int nodeId, String topic, long offset) {
        return stubs.admin(nodeId)
                .deleteRecords(DeleteRecordsRequest.newBuilder()
                        .setTopic(topic)
                        .setBeforeOffset(offset)
                        .build())
                .getLogStartOffset();
    }

    private static ProduceRequest.Builder keyed(String topic, String... pairs) {
        var request = produce(topic, pairs);
        request.getRecordsBuilderList()
                .forEach(record -> record.setKey(record.getValue().substring(0, 1)));
        return request;
    }

    private static List<String> kept(List<String> values) {
        return values.stream().filter(value -> !value.startsWith("z")).toList();
    }
}
