package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaRequests.*;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.common.Address;
import io.millrace.system.PropertyOverrides;
import io.millrace.system.cluster.LogFiles;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.kafka.RawClients.Pace;
import io.millrace.v1.*;
import io.millrace.v1.Boundary;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.MetadataServiceGrpc;
import io.millrace.v1.NewRecord;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.WatchRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import net.jqwik.api.*;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.*;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.*;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * Generated groups of greedy, slow and silent clients of all three protocols, on a process with a heap of 256 MiB. A
 * well-behaved client of each protocol, the bystander, is served throughout on its first connection. A failed run keeps
 * the node's log.
 */
@Tag("slow")
class OverloadPropertyTest {
    private static final int MIB = 1 << 20;
    private static final String LARGE = "x".repeat(900_000);

    private static ProcessCluster node;
    private static Address address;
    private static RawKafkaConnection kafka;
    private static ManagedChannel channel;
    private static TestTopic stored;
    private static TestTopic packed;
    private static boolean isUnfinished;

    enum RequestKind {
        KAFKA_FETCHES,
        KAFKA_CONFIGS,
        KAFKA_BOMBS,
        KAFKA_HALF_REQUEST,
        GRPC_WAITING_FETCH,
        GRPC_FETCHES,
        GRPC_BOMB_FETCH,
        GRPC_BATCH_STREAM,
        GRPC_CONSUME,
        GRPC_PRODUCES,
        GRPC_WATCH,
        HTTP_PAGES
    }

    record ClientGroup(RequestKind requestKind, Pace pace, int percent) {}

    @BeforeContainer
    static void start() throws IOException {
        node = ProcessCluster.withHeap(
                Files.createTempDirectory("millrace-overload"), "256m", Map.of("offsets.topic.num.partitions", "4"));
        address = node.layout.address(1);
        kafka = new RawKafkaConnection(address);
        channel = Grpc.newChannelBuilder(address.toString(), InsecureChannelCredentials.create())
                .build();
        stored = kafka.create(1);
        for (int i = 0; i < 40; i++) {
            kafka.produce(stored, batch(LARGE));
        }
        packed = kafka.create(1);
        assertThat(kafka.produce(packed, batch(Compression.zstd().build(), "x".repeat(30 * MIB)))
                        .errorCode())
                .isZero();
    }

    @AfterContainer
    static void stop() throws IOException {
        channel.shutdownNow();
        kafka.close();
        node.close();
        if (!isUnfinished) {
            LogFiles.delete(node.layout.directory());
        }
    }

    /** Each kind of request once, in any order. */
    @Provide
    Arbitrary<List<ClientGroup>> crowds() {
        int count = RequestKind.values().length;
        return Combinators.combine(
                        Arbitraries.shuffle(RequestKind.values()),
                        Arbitraries.of(Pace.class).list().ofSize(count),
                        Arbitraries.integers()
                                .between(30, 100)
                                .withDistribution(RandomDistribution.uniform())
                                .list()
                                .ofSize(count))
                .as((requestKinds, paces, percents) -> IntStream.range(0, count)
                        .mapToObj(i -> new ClientGroup(requestKinds.get(i), paces.get(i), percents.get(i)))
                        .toList());
    }

    @Property(tries = 3, seed = "20", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    @AddLifecycleHook(PropertyOverrides.class)
    void bystandersAreServedThroughout(@ForAll("crowds") List<ClientGroup> clientGroups) throws IOException {
        isUnfinished = true;
        TestTopic own = kafka.create(1);
        TestTopic awaited = kafka.create(1);
        try (var clients = new RawClients(address)) {
            for (ClientGroup clientGroup : clientGroups) {
                add(clientGroup, clients, awaited);
                serveBystanders(own);
            }
            kafka.produce(awaited, batch(LARGE));
            for (int round = 0; round < 5; round++) {
                serveBystanders(own);
            }
        } finally {
            assertThat(node.output(1)).doesNotContain("OutOfMemoryError", "OutOfDirectMemoryError", "ERROR");
        }

        await().atMost(StockClients.TIMEOUT)
                .untilAsserted(
                        () -> assertThat(new NodeHttpClient(address).metrics().get("client_memory_bytes"))
                                .isLessThan(MIB));
        isUnfinished = false;
    }

    private static void add(ClientGroup clientGroup, RawClients clients, TestTopic awaited) throws IOException {
        var fetch = FetchRequest.newBuilder().setMaxWaitMs(60_000);
        Map.Entry<Integer, byte[]> most = switch (clientGroup.requestKind()) {
            case KAFKA_FETCHES ->
                Map.entry(100, frames(fetchRequest(stored, position(0, 0)).setMaxBytes(8 * MIB), 18, 2));
            case KAFKA_CONFIGS ->
                Map.entry(
                        40,
                        frames(
                                new DescribeConfigsRequestData()
                                        .setIncludeDocumentation(true)
                                        .setResources(Collections.nCopies(
                                                1000,
                                                new DescribeConfigsRequestData.DescribeConfigsResource()
                                                        .setResourceType((byte) 2)
                                                        .setResourceName(stored.name())
                                                        .setConfigurationKeys(null))),
                                4,
                                2));
            case KAFKA_BOMBS ->
                Map.entry(
                        8,
                        frames(
                                produceRequest(
                                        packed,
                                        0,
                                        batch(
                                                Compression.zstd().build(),
                                                Collections.nCopies(20, "x".repeat(10 * MIB))
                                                        .toArray(String[]::new))),
                                13,
                                3));
            case KAFKA_HALF_REQUEST ->
                Map.entry(40, ByteBuffer.allocate(6 * MIB).putInt(7 * MIB).array());
            case GRPC_WAITING_FETCH ->
                Map.entry(
                        600,
                        RawClients.grpc(
                                RecordServiceGrpc.getFetchMethod(),
                                fetch.setTopic(awaited.name()).build(),
                                1));
            case GRPC_FETCHES ->
                Map.entry(
                        4,
                        RawClients.grpc(
                                RecordServiceGrpc.getFetchMethod(),
                                fetch.setTopic(stored.name()).build(),
                                150));
            case GRPC_BOMB_FETCH ->
                Map.entry(
                        12,
                        RawClients.grpc(
                                RecordServiceGrpc.getFetchMethod(),
                                fetch.setTopic(packed.name()).build(),
                                1));
            case GRPC_BATCH_STREAM ->
                Map.entry(
                        30,
                        RawClients.grpc(
                                RecordServiceGrpc.getFetchBatchesMethod(),
                                FetchBatchesRequest.newBuilder()
                                        .addPartitions(
                                                PartitionOffset.newBuilder().setTopic(stored.name()))
                                        .setMaxBytes(16 * MIB)
                                        .build(),
                                1));
            case GRPC_CONSUME ->
                Map.entry(
                        20,
                        RawClients.grpc(
                                GroupServiceGrpc.getConsumeMethod(),
                                ConsumeRequest.newBuilder()
                                        .setJoin(ConsumeRequest.Join.newBuilder()
                                                .setGroupId(awaited.name())
                                                .addTopics(stored.name())
                                                .setStart(Boundary.BOUNDARY_EARLIEST)
                                                .setMaxBytes(16 * MIB))
                                        .build(),
                                1));
            case GRPC_PRODUCES ->
                Map.entry(
                        20,
                        RawClients.grpc(
                                RecordServiceGrpc.getProduceMethod(),
                                ProduceRequest.newBuilder()
                                        .setTopic(packed.name())
                                        .addAllRecords(Collections.nCopies(50_000, NewRecord.getDefaultInstance()))
                                        .build(),
                                10));
            case GRPC_WATCH ->
                Map.entry(
                        20,
                        RawClients.grpc(
                                MetadataServiceGrpc.getWatchMethod(),
                                WatchRequest.newBuilder()
                                        .addAllAddTopics(IntStream.range(0, 40_000)
                                                .mapToObj(i -> "t".repeat(200) + i)
                                                .toList())
                                        .build(),
                                1));
            case HTTP_PAGES ->
                Map.entry(
                        20,
                        "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\nGET /console/files/main.js HTTP/1.1\r\nHost: localhost\r\n\r\n"
                                .repeat(20)
                                .getBytes(UTF_8));
        };
        clients.add(most.getKey() * clientGroup.percent() / 100, most.getValue(), clientGroup.pace());
    }

    private static void serveBystanders(TestTopic topic) throws IOException {
        var written = kafka.produce(topic, batch(Compression.lz4().build(), LARGE));
        assertThat(written.errorCode()).isZero();
        var records = RecordServiceGrpc.newBlockingStub(channel).withDeadlineAfter(StockClients.TIMEOUT);
        long offset = records.produce(ProduceRequest.newBuilder()
                        .setTopic(topic.name())
                        .addRecords(NewRecord.newBuilder().setValue(ByteString.copyFromUtf8(LARGE)))
                        .build())
                .getPositions(0)
                .getOffset();
        assertThat(offset).isEqualTo(written.baseOffset() + 1);
        assertThat(records.fetch(FetchRequest.newBuilder()
                                .setTopic(topic.name())
                                .setOffset(offset)
                                .build())
                        .getRecords(0)
                        .getValue()
                        .size())
                .isEqualTo(LARGE.length());
        assertThat(KafkaBatches.values(kafka.fetch(topic, position(0, written.baseOffset()))))
                .hasSize(2);
        assertThat(new NodeHttpClient(address).get("/health/ready").statusCode())
                .isEqualTo(200);
    }

    private static byte[] frames(ApiMessage request, int version, int times) throws IOException {
        try (var wire = new RawKafkaConnection(address)) {
            var bytes = new ByteArrayOutputStream();
            Collections.nCopies(times, wire.frame(request, version)).forEach(bytes::writeBytes);
            return bytes.toByteArray();
        }
    }
}
