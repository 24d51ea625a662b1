package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.values;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random writes and fetches over partitions on four shards, checked against what was written. */
class FetchSessionModelTest extends OneBrokerFixture {
    private static final int PARTITIONS = 12;
    private static final int LONG_WAIT_MS = 600_000;

    private final List<List<String>> written =
            Stream.<List<String>>generate(ArrayList::new).limit(PARTITIONS).toList();
    private final int[] offsets = new int[PARTITIONS];
    private final Set<Integer> moved =
            new TreeSet<>(IntStream.range(0, PARTITIONS).boxed().toList());
    private int sessionId;
    private int epoch;

    @BeforeEach
    void createWideTopic() throws IOException {
        topic = wire.create(PARTITIONS);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            write(wire, partition, 1);
        }
    }

    @ParameterizedTest
    @CsvSource({"1, true", "2, true", "3, false"})
    void aFetchGetsWhatWasAcknowledgedAsFarAsItsLimitsAllow(long seed, boolean usesSession) throws IOException {
        var random = new Random(seed);
        for (int round = 0; round < 300; round++) {
            for (int writes = random.nextInt(4); writes > 0; writes--) {
                // The largest are sent from their files, and the smallest are copied.
                write(wire, random.nextInt(PARTITIONS), new int[] {10, 3000, 70_000}[random.nextInt(3)]);
            }
            int maxBytes = new int[] {0, 500, 8000, 150_000, 2_900_000}[random.nextInt(5)];
            long unreadBytes = unreadBytes();
            var parts = partitionsOf(wire.fetch(nextRequest(usesSession).setMaxBytes(maxBytes), 18));

            long bytes = bytesOf(parts);
            int batches = parts.stream().mapToInt(part -> values(part).size()).sum();
            assertThat(bytes <= maxBytes || batches == 1)
                    .as("%d bytes of at most %d", bytes, maxBytes)
                    .isTrue();
            if (unreadBytes <= maxBytes) {
                assertThat(bytes).isEqualTo(unreadBytes);
            } else {
                assertThat(batches).isPositive();
            }
            // A client may drop what it was sent, and ask again.
            parts.forEach(part -> take(part, random.nextInt(5) > 0));
            if (random.nextInt(10) == 0) {
                int partition = random.nextInt(PARTITIONS);
                offsets[partition] = Math.max(0, offsets[partition] - 2);
                moved.add(partition);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"1, true", "2, false"})
    void aWaitEndsWhenTheBytesOnAllShardsReachTheMinimumAndNotBefore(long seed, boolean usesSession)
            throws IOException {
        var random = new Random(seed);
        try (RawKafkaConnection writer = connect()) {
            for (int round = 0; round < 300; round++) {
                List<Integer> sizes =
                        random.ints(1 + random.nextInt(4), 1, 5000).boxed().toList();
                long minBytes = unreadBytes()
                        + sizes.stream()
                                .mapToInt(size -> batch("x".repeat(size)).sizeInBytes())
                                .sum();
                wire.send(wire.frame(
                        nextRequest(usesSession).setMinBytes((int) minBytes).setMaxWaitMs(LONG_WAIT_MS), 18));
                for (int size : sizes) {
                    write(writer, random.nextInt(PARTITIONS), size);
                }

                var parts = partitionsOf(wire.receive(FetchResponseData.class));
                assertThat(bytesOf(parts)).isEqualTo(minBytes);
                parts.forEach(part -> take(part, random.nextInt(5) > 0));
            }
        }
    }

    private void write(RawKafkaConnection connection, int partition, int size) throws IOException {
        String value = String.valueOf((char) ('a' + written.get(partition).size() % 26))
                .repeat(size);
        assertThat(connection
                        .produce(produceRequest(topic, partition, batch(value)), 13)
                        .errorCode())
                .isZero();
        written.get(partition).add(value);
    }

    private FetchRequestData nextRequest(boolean usesSession) {
        FetchPartition[] positions = IntStream.range(0, PARTITIONS)
                .filter(partition -> !usesSession || moved.contains(partition))
                .mapToObj(partition -> position(partition, offsets[partition]))
                .toArray(FetchPartition[]::new);
        moved.clear();
        return fetchRequest(topic, positions).setSessionId(sessionId).setSessionEpoch(usesSession ? epoch++ : -1);
    }

    private List<FetchResponseData.PartitionData> partitionsOf(FetchResponseData response) {
        assertThat(response.errorCode()).isZero();
        sessionId = response.sessionId();
        return response.responses().isEmpty()
                ? List.of()
                : only(response.responses()).partitions();
    }

    private void take(FetchResponseData.PartitionData part, boolean movesOn) {
        int partition = part.partitionIndex();
        List<String> got = values(part);
        assertThat(part.errorCode()).isZero();
        assertThat(part.highWatermark()).isEqualTo(written.get(partition).size());
        assertThat(got).isEqualTo(written.get(partition).subList(offsets[partition], offsets[partition] + got.size()));
        if (movesOn && !got.isEmpty()) {
            offsets[partition] += got.size();
            moved.add(partition);
        }
    }

    private long unreadBytes() {
        return IntStream.range(0, PARTITIONS)
                .boxed()
                .flatMap(partition -> written.get(partition).stream().skip(offsets[partition]))
                .mapToLong(value -> batch(value).sizeInBytes())
                .sum();
    }

    private static long bytesOf(List<FetchResponseData.PartitionData> parts) {
        return parts.stream().mapToLong(part -> part.records().sizeInBytes()).sum();
    }
}
