package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.*;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.*;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Groups, offsets and transactional ids, added on real processes with small heaps until they are refused. */
@Tag("slow")
class CoordinatorMemoryTest {
    private static final Map<String, String> SETTINGS = Map.of(
            "offsets.topic.num.partitions",
            "6",
            "transaction.state.log.num.partitions",
            "3",
            "group.initial.rebalance.delay.ms",
            "0");
    private static final String NOTE = "m".repeat(4000);
    private static final int PARTITIONS = 50;
    private static final int MAX_ATTEMPTS = 20_000;
    private static final Set<Errors> PASSING =
            Set.of(Errors.NOT_COORDINATOR, Errors.COORDINATOR_NOT_AVAILABLE, Errors.COORDINATOR_LOAD_IN_PROGRESS);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private ProcessCluster cluster;
    private final Map<Integer, RawKafkaConnection> wires = new HashMap<>();

    private interface Attempt {
        Errors at(RawKafkaConnection wire) throws IOException;
    }

    @AfterEach
    void stop() throws IOException {
        List<Integer> crashed = cluster.crashed();
        disconnect();
        cluster.close();
        assertThat(crashed).isEmpty();
    }

    @Test
    void theLastBrokersTakeOverAllThatThreeHaveAdmitted() throws Exception {
        start(3, "96m");
        int groups = fill(i -> atCoordinator("g" + i, 0, wire -> commit(wire, "g" + i)), Errors.POLICY_VIOLATION);
        int ids = fill(i -> atCoordinator(longId(i), 1, wire -> init(wire, longId(i))), Errors.POLICY_VIOLATION);
        assertThat(cluster.output(1) + cluster.output(2) + cluster.output(3))
                .contains("groups and offsets take", "transactional ids take", "raise -Xmx");

        assertThat(cluster.stop(3)).isZero();

        for (int i = 0; i < groups; i++) {
            String group = "g" + i;
            assertThat(atCoordinator(group, 0, wire -> commit(wire, group))).isEqualTo(Errors.NONE);
        }
        for (int i = 0; i < ids; i += 10) {
            String id = longId(i);
            assertThat(atCoordinator(id, 1, wire -> init(wire, id))).isEqualTo(Errors.NONE);
        }
    }

    @Test
    void membersAreRefusedTooAndDeletingMakesRoom() throws Exception {
        start(1, "96m");
        var metadata = new byte[1_000_000];
        int classic = fill(
                i -> atCoordinator("c" + i, 0, wire -> join(wire, "c" + i, metadata)), Errors.GROUP_MAX_SIZE_REACHED);
        assertThat(classic).isLessThan(20);
        fill(i -> atCoordinator("k" + i, 0, wire -> heartbeat(wire, "k" + i)), Errors.GROUP_MAX_SIZE_REACHED);
        assertThat(atCoordinator("late", 0, wire -> commit(wire, "late"))).isEqualTo(Errors.POLICY_VIOLATION);

        for (int i = 0; i < 2; i++) {
            var leave = new LeaveGroupRequestData()
                    .setGroupId("c" + i)
                    .setMembers(List.of(new LeaveGroupRequestData.MemberIdentity().setGroupInstanceId("static")));
            assertThat(only(wires.get(1)
                                    .call(leave, 5, LeaveGroupResponseData.class)
                                    .members())
                            .errorCode())
                    .isZero();
        }

        assertThat(atCoordinator("late", 0, wire -> commit(wire, "late"))).isEqualTo(Errors.NONE);
    }

    @Test
    void aHeapThatIsTooSmallForWhatIsStoredCostsOnlyThoseGroupsAndOnlyMeanwhile() throws Exception {
        start(1, "512m");
        int groups = fill(i -> atCoordinator("g" + i, 0, wire -> commit(wire, "g" + i)), Errors.POLICY_VIOLATION);

        restart("96m");
        await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("cannot be loaded"));
        try (var clients = new StockClients(cluster.layout.bootstrapServers())) {
            clients.write("t", 0, List.of("served"));
        }

        restart("512m");
        for (int i = 0; i < groups; i += 20) {
            String group = "g" + i;
            assertThat(atCoordinator(group, 0, wire -> commit(wire, group))).isEqualTo(Errors.NONE);
        }
        assertThat(wires.get(1)
                        .call(new ListGroupsRequestData(), 4, ListGroupsResponseData.class)
                        .groups())
                .hasSize(groups);
    }

    private void start(int nodes, String heap) throws Exception {
        cluster = new ProcessCluster(directory, nodes, SETTINGS);
        cluster.setHeap(heap);
        cluster.start();
        try (var clients = new StockClients(cluster.layout.bootstrapServers())) {
            clients.awaitBrokers(nodes);
            clients.createTopic("t", Map.of(), Collections.nCopies(PARTITIONS, List.of(1)));
            clients.write("t", 0, List.of("first"));
        }
    }

    private void restart(String heap) throws IOException {
        disconnect();
        assertThat(cluster.stop(1)).isZero();
        cluster.setHeap(heap);
        cluster.start();
    }

    private void disconnect() throws IOException {
        for (RawKafkaConnection wire : wires.values()) {
            wire.close();
        }
        wires.clear();
    }

    /** Returns how many were accepted before the first refusal, and goes on until every coordinator refuses. */
    private static int fill(IntFunction<Errors> add, Errors refusal) {
        int taken = 0;
        int refusedInARow = 0;
        for (int i = 0; i < MAX_ATTEMPTS && refusedInARow < 30; i++) {
            Errors error = add.apply(i);
            assertThat(error).isIn(Errors.NONE, refusal);
            taken += error == Errors.NONE && taken == i ? 1 : 0;
            refusedInARow = error == refusal ? refusedInARow + 1 : 0;
        }
        assertThat(refusedInARow).isEqualTo(30);
        assertThat(taken).isPositive();
        return taken;
    }

    private Errors atCoordinator(String key, int keyType, Attempt attempt) {
        var find = new FindCoordinatorRequestData().setKey(key).setKeyType((byte) keyType);
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(StockClients.TIMEOUT)
                .until(
                        () -> {
                            try {
                                var found = wireTo(1).call(find, 3, FindCoordinatorResponseData.class);
                                return found.errorCode() != 0
                                        ? Errors.forCode(found.errorCode())
                                        : attempt.at(wireTo(found.nodeId()));
                            } catch (IOException stoppedOrStarting) {
                                disconnect();
                                return Errors.NOT_COORDINATOR;
                            }
                        },
                        error -> !PASSING.contains(error));
    }

    private RawKafkaConnection wireTo(int id) throws IOException {
        if (!wires.containsKey(id)) {
            wires.put(id, new RawKafkaConnection(cluster.layout.address(id)));
        }
        return wires.get(id);
    }

    private static String longId(int number) {
        return "i".repeat(20_000) + number;
    }

    private static Errors commit(RawKafkaConnection wire, String group) throws IOException {
        var partitions = IntStream.range(0, PARTITIONS)
                .mapToObj(index -> new OffsetCommitRequestPartition()
                        .setPartitionIndex(index)
                        .setCommittedMetadata(NOTE))
                .toList();
        var request = new OffsetCommitRequestData()
                .setGroupId(group)
                .setTopics(List.of(new OffsetCommitRequestTopic().setName("t").setPartitions(partitions)));
        return Errors.forCode(
                only(wire.call(request, 9, OffsetCommitResponseData.class).topics())
                        .partitions()
                        .get(0)
                        .errorCode());
    }

    private static Errors init(RawKafkaConnection wire, String id) throws IOException {
        var request = new InitProducerIdRequestData().setTransactionalId(id).setTransactionTimeoutMs(60_000);
        return Errors.forCode(
                wire.call(request, 5, InitProducerIdResponseData.class).errorCode());
    }

    private static Errors join(RawKafkaConnection wire, String group, byte[] metadata) throws IOException {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setGroupInstanceId("static")
                .setProtocolType("own")
                .setSessionTimeoutMs(600_000)
                .setRebalanceTimeoutMs(600_000);
        request.protocols()
                .add(new JoinGroupRequestData.JoinGroupRequestProtocol()
                        .setName("p")
                        .setMetadata(metadata));
        return Errors.forCode(wire.call(request, 9, JoinGroupResponseData.class).errorCode());
    }

    private static Errors heartbeat(RawKafkaConnection wire, String group) throws IOException {
        var request = new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId("m")
                .setRebalanceTimeoutMs(600_000)
                .setSubscribedTopicNames(List.of("t"))
                .setTopicPartitions(List.of());
        return Errors.forCode(
                wire.call(request, 1, ConsumerGroupHeartbeatResponseData.class).errorCode());
    }
}
