package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaRequests.createRequest;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.common.Address;
import io.millrace.system.client.FaultyProxy;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.MetadataServiceGrpc;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.WatchRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Exceeds each limit on a process with a heap of 256 MiB. A well-behaved client, the bystander, is served throughout on
 * one connection.
 */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class OverloadTest {
    private static final int MIB = 1 << 20;

    private static ProcessCluster node;
    private static Address address;
    private static RawKafkaConnection bystander;

    private final List<AutoCloseable> opened = new ArrayList<>();
    private TestTopic topic;
    private int served;

    @BeforeAll
    static void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
        node = ProcessCluster.withHeap(directory, "256m");
        address = node.layout.address(1);
        bystander = new RawKafkaConnection(address);
    }

    @AfterAll
    static void stop() throws IOException {
        bystander.close();
        node.close();
    }

    @BeforeEach
    void createTopic() throws IOException {
        topic = bystander.create(1);
    }

    @AfterEach
    void theNodeStillServes() throws Exception {
        serveBystander();
        for (AutoCloseable connection : opened) {
            connection.close();
        }
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().untilAsserted(() -> {
            try (var newcomer = new RawKafkaConnection(address)) {
                assertThat(newcomer.offset(topic, KafkaRequests.LATEST).offset())
                        .isEqualTo(served);
            }
        });
        assertThat(node.output(1)).doesNotContain("OutOfMemoryError", "OutOfDirectMemoryError");
    }

    @Test
    void fiveThousandIdleConnectionsAreKeptAndThoseBeyondTheHeapsLimitAreClosed() throws IOException {
        var idle = new ArrayList<RawKafkaConnection>();
        while (idle.size() < 5000) {
            idle.add(greeted());
        }
        serveBystander();
        assertThat(idle.get(0).offset(topic, KafkaRequests.LATEST).errorCode()).isZero();

        assertThatThrownBy(() -> {
                    for (int more = 0; more < 3500; more++) {
                        greeted();
                    }
                })
                .isInstanceOf(IOException.class);
        assertThat(node.output(1)).contains("are as many as the heap and the limit on open files allow");
    }

    @Test
    void requestsThatNeverEndAreCutOff() throws IOException {
        byte[] most = ByteBuffer.allocate(20 * MIB).putInt(100 * MIB).array();
        for (int i = 0; i < 20; i++) {
            sendUnlessCutOff(connect(), most);
            serveBystander();
        }

        assertThat(node.output(1)).contains("do not fit into the memory that is left for clients");
    }

    @Test
    void waitingRequestsOfManyElementsAreCutOff() throws IOException {
        var positions = Collections.nCopies(60_000, position(0, 0)).toArray(FetchPartition[]::new);
        var request =
                fetchRequest(bystander.create(1), positions).setMinBytes(1).setMaxWaitMs(600_000);
        for (int i = 0; i < 40; i++) {
            RawKafkaConnection hoarder = connect();
            sendUnlessCutOff(hoarder, hoarder.frame(request, 18));
            serveBystander();
        }

        assertThat(node.crashed()).isEmpty();
    }

    @Test
    void clientsThatNeverReadHoldNobodyUp() throws IOException {
        TestTopic large = bystander.create(1);
        for (int i = 0; i < 30; i++) {
            bystander.produce(large, batch("x".repeat(1_000_000)));
        }
        var everything = fetchRequest(large, position(0, 0));
        var describe = new DescribeConfigsRequestData()
                .setIncludeDocumentation(true)
                .setResources(Collections.nCopies(
                        1000,
                        new DescribeConfigsRequestData.DescribeConfigsResource()
                                .setResourceType((byte) 2)
                                .setResourceName(large.name())
                                .setConfigurationKeys(null)));
        for (int i = 0; i < 100; i++) {
            RawKafkaConnection deaf = connect();
            for (int repeat = 0; repeat < 10; repeat++) {
                sendUnlessCutOff(deaf, i % 2 == 0 ? deaf.frame(everything, 18) : deaf.frame(describe, 4));
            }
            serveBystander();
        }

        assertThat(node.crashed()).isEmpty();
    }

    @Test
    void aBatchThatUnpacksToMoreThanTheHeapIsRefused() throws IOException {
        var bomb = batch(Compression.zstd().build(), "x".repeat(300 * MIB));

        assertThat(bystander.produce(topic, bomb).errorCode()).isEqualTo(Errors.MESSAGE_TOO_LARGE.code());
    }

    @Test
    void aBatchOfEmptyGzipMembersIsRefused() throws IOException {
        var member = new ByteArrayOutputStream();
        new GZIPOutputStream(member).close();
        ByteBuffer header = batch(Compression.gzip().build(), "x").buffer().limit(61);
        var bytes = ByteBuffer.allocate(61 + 50_000 * member.size()).put(header);
        while (bytes.hasRemaining()) {
            bytes.put(member.toByteArray());
        }
        var empty = KafkaBatches.edited(
                MemoryRecords.readableRecords(bytes.flip()), batch -> batch.putInt(8, batch.limit() - 12));

        assertThat(bystander.produce(topic, empty).errorCode()).isEqualTo(Errors.INVALID_RECORD.code());
    }

    @Test
    void aBatchThatTakesLongToCheckIsNotOvertakenAndHoldsNobodyUp() throws IOException {
        TestTopic packed = bystander.create(1);
        var slow = batch(
                Compression.gzip().build(),
                Collections.nCopies(30, "x".repeat(10 * MIB)).toArray(String[]::new));
        RawKafkaConnection writer = connect();

        writer.send(
                writer.frame(KafkaRequests.produceRequest(packed, 0, slow), 13),
                writer.frame(KafkaRequests.produceRequest(packed, 0, batch("plain")), 13));
        serveBystander();

        assertThat(only(writer.receive(ProduceResponseData.class)).baseOffset()).isZero();
        assertThat(only(writer.receive(ProduceResponseData.class)).baseOffset()).isEqualTo(30);
    }

    @Test
    void oneRecordReachesEveryOneOfManyWaitingGrpcReaders() throws IOException {
        TestTopic awaited = bystander.create(1);
        var readers = new RawClients(address);
        opened.add(readers);
        var request = FetchRequest.newBuilder()
                .setTopic(awaited.name())
                .setMaxWaitMs(600_000)
                .build();
        readers.add(600, RawClients.grpc(RecordServiceGrpc.getFetchMethod(), request, 1), RawClients.Pace.GREEDY);
        await().until(() -> readers.countWith(1) == 600);

        bystander.produce(awaited, batch("x".repeat(900_000)));

        await().atMost(StockClients.TIMEOUT).until(() -> readers.countWith(900_000) == 600);
    }

    @Test
    void partitionsAreAcceptedUntilTheirShareOfTheHeapIsUsed() throws IOException {
        TestTopic many = bystander.create(10_000);

        var refused = only(bystander
                .call(createRequest(newTopic(10_000)), 7, CreateTopicsResponseData.class)
                .topics());

        assertThat(refused.errorCode()).isEqualTo(Errors.POLICY_VIOLATION.code());
        assertThat(refused.errorMessage()).contains("Broker 1 has heap for");
        bystander.call(
                new DeleteTopicsRequestData()
                        .setTopicNames(List.of(many.name()))
                        .setTimeoutMs(30_000),
                5,
                DeleteTopicsResponseData.class);
    }

    @Test
    void longConfigsAndQuotasAreAcceptedUntilTheirShareOfTheHeapIsUsed() throws Exception {
        var configs = Map.of(
                "leader.replication.throttled.replicas",
                IntStream.range(10_000, 14_000).mapToObj(id -> "0:" + id).collect(Collectors.joining(",")));
        var topics = IntStream.range(0, 750)
                .mapToObj(i -> new NewTopic("wordy-" + i, 1, (short) 1).configs(configs))
                .toList();
        var quota = List.of(new ClientQuotaAlteration.Op("producer_byte_rate", 1e9));
        var quotas = IntStream.range(0, 10_000)
                .mapToObj(i -> new ClientQuotaAlteration(
                        new ClientQuotaEntity(Map.of("user", "u".repeat(990) + i, "client-id", "c".repeat(990))),
                        quota))
                .toList();
        try (var clients = new StockClients(address.toString())) {
            assertThatThrownBy(() -> {
                        for (int start = 0; start < topics.size(); start += 50) {
                            clients.admin
                                    .createTopics(topics.subList(start, start + 50))
                                    .all()
                                    .get();
                        }
                    })
                    .hasMessageContaining("Long topic configs would take");
            assertThatThrownBy(() -> {
                        for (int start = 0; start < quotas.size(); start += 500) {
                            clients.admin
                                    .alterClientQuotas(quotas.subList(start, start + 500))
                                    .all()
                                    .get();
                        }
                    })
                    .hasMessageContaining("ACLs, credentials and quotas would take");
        }
    }

    @Test
    void aClientThatNeverReadsItsRefusalsIsCutOff() throws IOException {
        var unknown = RecordServiceGrpc.getFetchMethod().toBuilder()
                .setFullMethodName("none/none")
                .build();
        long before = node.output(1)
                .lines()
                .filter(line -> line.contains("GrpcConnection"))
                .count();
        var deaf = new RawClients(address);
        opened.add(deaf);

        deaf.add(1, RawClients.grpc(unknown, FetchRequest.getDefaultInstance(), 600_000), RawClients.Pace.SILENT);

        await().atMost(StockClients.TIMEOUT)
                .until(() -> node.output(1)
                                .lines()
                                .filter(line -> line.contains("GrpcConnection"))
                                .count()
                        > before);
    }

    @Test
    void endedCallsKeepNoMemoryThoughTheirClientsLeaveTheStreamsOpen() throws IOException {
        byte[] refusedAtItsLastTopic = RawClients.grpc(
                MetadataServiceGrpc.getWatchMethod(),
                WatchRequest.newBuilder()
                        .addAllAddTopics(IntStream.range(0, 40_000)
                                .mapToObj(i -> "t".repeat(200) + i)
                                .toList())
                        .addAddTopics("t".repeat(300))
                        .build(),
                1);
        var watchers = new RawClients(address);
        opened.add(watchers);
        var http = new NodeHttpClient(address);

        for (int sent = 1; sent <= 25; sent++) {
            watchers.add(1, refusedAtItsLastTopic, RawClients.Pace.GREEDY);
            await().atMost(StockClients.TIMEOUT)
                    .until(
                            () -> http.sumOf("request_errors_total{api=\"Watch\",error=\"INVALID_REQUEST\""),
                            Double.valueOf(sent)::equals);
        }
    }

    @Test
    void validatingManyLargeTopicsGetsNoBrokerFenced() throws IOException {
        var large = Stream.generate(() -> newTopic(10_000)).limit(300).toArray(CreatableTopic[]::new);
        RawKafkaConnection planner = connect();

        planner.send(planner.frame(createRequest(large).setValidateOnly(true).setTimeoutMs(30_000), 7));
        serveBystander();

        assertThat(planner.receive(CreateTopicsResponseData.class).topics()).hasSize(300);
        assertThat(node.output(1)).doesNotContain("is now fenced", "stuck");
    }

    @Test
    void anOversizedGrpcRequestIsRefused() {
        ManagedChannel channel = Grpc.newChannelBuilder(address.toString(), InsecureChannelCredentials.create())
                .build();
        opened.add(channel::shutdownNow);
        var request = FetchRequest.newBuilder().setTopic("x".repeat(90 * MIB)).build();

        assertThatThrownBy(() -> RecordServiceGrpc.newBlockingStub(channel).fetch(request))
                .hasMessageContaining("RESOURCE_EXHAUSTED");
    }

    @Test
    void grpcRequestsThatNeverEndAreCutOff() throws IOException {
        var request = FetchRequest.newBuilder().setTopic("x".repeat(14 * MIB)).build();

        var calls = new ArrayList<Future<?>>();

        for (int i = 0; i < 30; i++) {
            var link = FaultyProxy.stallingAfter(address, 13 * MIB);
            ManagedChannel channel = Grpc.newChannelBuilder(link.address(), InsecureChannelCredentials.create())
                    .build();
            opened.add(link);
            opened.add(channel::shutdownNow);
            var call = RecordServiceGrpc.newFutureStub(channel).fetch(request);
            calls.add(call);
            await().pollInterval(Duration.ofMillis(10)).until(() -> link.breaks() > 0 || call.isDone());
            serveBystander();
        }

        await().until(() -> calls.stream().anyMatch(Future::isDone));
        assertThatThrownBy(calls.stream().filter(Future::isDone).findFirst().orElseThrow()::get)
                .hasMessageContaining("RESOURCE_EXHAUSTED")
                .hasMessageContaining("the most of all");
    }

    private void serveBystander() throws IOException {
        assertThat(bystander.produce(topic, batch("x".repeat(100_000))).baseOffset())
                .isEqualTo(served++);
    }

    private RawKafkaConnection connect() throws IOException {
        var wire = new RawKafkaConnection(address);
        opened.add(wire);
        return wire;
    }

    private RawKafkaConnection greeted() throws IOException {
        RawKafkaConnection wire = connect();
        wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class);
        return wire;
    }

    private static void sendUnlessCutOff(RawKafkaConnection wire, byte[] bytes) throws IOException {
        try {
            wire.send(bytes);
        } catch (SocketException cutOff) {
            // The broker may have closed this connection already.
        }
    }
}
