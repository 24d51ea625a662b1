package io.millrace.system.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterPartitionReassignmentsOptions;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Reassignment, elections, log directories and unregistering, through Kafka's admin client. */
@Tag("slow")
class ReplicaAdminTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.withRoles(
            List.of("broker,controller", "broker", "broker"),
            Map.of("balancer.enable", "false", "min.insync.replicas", "1"));

    @AutoClose
    Admin admin;

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
        admin = Admin.create(settings());
    }

    @Test
    void aReassignmentCopiesTheRecordsAndFreesTheOldBroker() throws Exception {
        TopicPartition name = create("moved", 1, 2);
        write(name, "x".repeat(10_000));
        long size = directoryOf(1).replicaInfos().get(name).size();

        reassign(Map.of(name, List.of(3, 2))).get(name).get();

        await().until(() -> !directoryOf(1).replicaInfos().containsKey(name));
        assertThat(ids(describe(name).replicas())).containsExactly(3, 2);
        assertThat(directoryOf(3).replicaInfos().get(name).size())
                .isEqualTo(size)
                .isGreaterThan(10_000);
    }

    @Test
    void aReassignmentIsListedUntilItIsCancelled() throws Exception {
        TopicPartition name = create("cancelled", 1, 2);
        stop(3);
        reassign(Map.of(name, List.of(3, 1))).get(name).get();

        PartitionReassignment move = moves().get(name);
        assertThat(List.of(move.replicas(), move.addingReplicas(), move.removingReplicas()))
                .containsExactly(List.of(3, 1, 2), List.of(3), List.of(2));
        assertThat(movingAmong(name, new TopicPartition("absent", 0))).containsExactly(name);
        assertThat(movingAmong(new TopicPartition(name.topic(), 1))).isEmpty();

        cancel(name).get();
        assertThat(moves()).isEmpty();
        assertThat(ids(describe(name).replicas())).containsExactly(1, 2);
        assertFails(cancel(name), Errors.NO_REASSIGNMENT_IN_PROGRESS, "cancelled-0");
    }

    @Test
    void aPlanWithABadBrokerIsRefusedWholeButAnUnknownPartitionFailsAlone() throws Exception {
        TopicPartition sound = create("sound", 1);
        TopicPartition other = create("other", 1);

        Map.of("not registered", List.of(2, 99), "twice", List.of(2, 2))
                .forEach((reason, replicas) -> assertFails(
                        reassign(Map.of(sound, List.of(2), other, replicas)).get(sound),
                        Errors.INVALID_REPLICA_ASSIGNMENT,
                        reason));
        assertFails(
                admin.alterPartitionReassignments(
                                Map.of(sound, Optional.of(new NewPartitionReassignment(List.of(1, 2)))),
                                new AlterPartitionReassignmentsOptions().allowReplicationFactorChange(false))
                        .all(),
                Errors.INVALID_REPLICATION_FACTOR,
                "from 1 to 2");
        assertThat(errorsOfNamingTwice(sound)).containsExactly(Errors.INVALID_REPLICA_ASSIGNMENT);
        assertThat(ids(describe(sound).replicas())).containsExactly(1);

        var absent = new TopicPartition("sound", 7);
        var results = reassign(Map.of(sound, List.of(2), absent, List.of(2)));
        assertFails(results.get(absent), Errors.UNKNOWN_TOPIC_OR_PARTITION, "no partition 7");
        results.get(sound).get();
        await().until(() -> ids(describe(sound).replicas()).equals(List.of(2)));
    }

    @Test
    void thePreferredReplicaIsElectedOnceItIsInSync() throws Exception {
        TopicPartition name = create("preferred", 3, 1);
        assertThat(elect(ElectionType.PREFERRED, name)).isEqualTo(Errors.ELECTION_NOT_NEEDED);
        stop(3);
        assertThat(elect(ElectionType.PREFERRED, name)).isEqualTo(Errors.PREFERRED_LEADER_NOT_AVAILABLE);
        CLUSTER.start();
        await().until(() -> describe(name).isr().size() == 2);

        assertThat(admin.electLeaders(ElectionType.PREFERRED, null).partitions().get())
                .containsEntry(name, Optional.empty());
        await().until(() -> describe(name).leader().id() == 3);
        assertThat(elect(ElectionType.PREFERRED, new TopicPartition("absent", 0)))
                .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    }

    @Test
    void anUncleanElectionTakesAReplicaThatFellBehind() throws Exception {
        TopicPartition name = create("unclean", 2, 3);
        stop(3);
        write(name, "only on 2");
        stop(2);
        assertThat(elect(ElectionType.UNCLEAN, name)).isEqualTo(Errors.ELIGIBLE_LEADERS_NOT_AVAILABLE);
        CLUSTER.launch(3);
        CLUSTER.awaitAgreement();
        assertThat(describe(name).leader()).isNull();

        assertThat(elect(ElectionType.UNCLEAN, name)).isEqualTo(Errors.NONE);
        await().until(() -> describe(name).leader() != null);
        assertThat(describe(name).leader().id()).isEqualTo(3);
    }

    @Test
    void anUnknownTypeOfElectionIsRefused() throws IOException {
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            var request = new ElectLeadersRequestData().setElectionType((byte) 9);
            assertThat(wire.call(request, 2, ElectLeadersResponseData.class).errorCode())
                    .isEqualTo(Errors.INVALID_REQUEST.code());
        }
    }

    @Test
    void aReplicasDirectoryIsFoundWithItsVolume() throws Exception {
        TopicPartition name = create("stored", 2);
        write(name, "v");
        var replica = new TopicPartitionReplica(name.topic(), 0, 2);

        assertThat(Path.of(admin.describeReplicaLogDirs(List.of(replica))
                                .all()
                                .get()
                                .get(replica)
                                .getCurrentReplicaLogDir())
                        .resolve("stored-0"))
                .isAbsolute()
                .isDirectory();
        LogDirDescription directory = directoryOf(2);
        assertThat(directory.usableBytes().orElseThrow())
                .isBetween(1L, directory.totalBytes().orElseThrow());
    }

    @Test
    void aReplicaIsGrantedOnlyTheDirectoryThatItIsIn() throws Exception {
        write(create("settled", 2), "v");
        create("elsewhere", 1);
        var replica = new TopicPartitionReplica("settled", 0, 2);
        String home = admin.describeReplicaLogDirs(List.of(replica))
                .all()
                .get()
                .get(replica)
                .getCurrentReplicaLogDir();

        admin.alterReplicaLogDirs(Map.of(replica, home)).all().get();
        assertFails(admin.alterReplicaLogDirs(Map.of(replica, "/other")).all(), Errors.LOG_DIR_NOT_FOUND, "directory");
        assertFails(
                admin.alterReplicaLogDirs(Map.of(new TopicPartitionReplica("elsewhere", 0, 2), home))
                        .all(),
                Errors.REPLICA_NOT_AVAILABLE,
                "replica");
    }

    @Test
    void aReplicaOfAnUnregisteredBrokerIsShownAsOffline() throws Exception {
        TopicPartition name = create("orphaned", 3, 1, 2);
        assertFails(admin.unregisterBroker(3).all(), Errors.INVALID_REQUEST, "drain it first");
        stop(3);

        admin.unregisterBroker(3).all().get();

        assertFails(admin.unregisterBroker(3).all(), Errors.BROKER_ID_NOT_REGISTERED, "3");
        assertThat(ids(describe(name).replicas())).containsExactly(3, 1, 2);
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            var metadata = wire.call(KafkaRequests.metadataRequest(name.topic()), 12, MetadataResponseData.class);
            assertThat(metadata.topics().find(name.topic()).partitions().get(0).offlineReplicas())
                    .containsExactly(3);
        }
        write(name, "still served");
    }

    private TopicPartition create(String topic, Integer... replicas) throws Exception {
        admin.createTopics(List.of(new NewTopic(topic, Map.of(0, List.of(replicas)))))
                .all()
                .get();
        await().until(() -> CLUSTER.layout().brokerIds().stream()
                .allMatch(id -> CLUSTER.broker(id).metadata().image().topic(topic) != null));
        return new TopicPartition(topic, 0);
    }

    private Map<TopicPartition, KafkaFuture<Void>> reassign(Map<TopicPartition, List<Integer>> targets) {
        var plan = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
        targets.forEach((name, replicas) -> plan.put(name, Optional.of(new NewPartitionReassignment(replicas))));
        return admin.alterPartitionReassignments(plan).values();
    }

    private KafkaFuture<Void> cancel(TopicPartition name) {
        return admin.alterPartitionReassignments(Map.of(name, Optional.empty())).all();
    }

    private Map<TopicPartition, PartitionReassignment> moves() throws Exception {
        return admin.listPartitionReassignments().reassignments().get();
    }

    private Set<TopicPartition> movingAmong(TopicPartition... names) throws Exception {
        return admin.listPartitionReassignments(Set.of(names))
                .reassignments()
                .get()
                .keySet();
    }

    private Errors elect(ElectionType type, TopicPartition name) throws Exception {
        return admin.electLeaders(type, Set.of(name))
                .partitions()
                .get()
                .get(name)
                .map(Errors::forException)
                .orElse(Errors.NONE);
    }

    /** Any broker may answer, so all of them first catch up with the controller. */
    private TopicPartitionInfo describe(TopicPartition name) throws Exception {
        CLUSTER.layout().brokerIds().stream()
                .filter(CLUSTER::isRunning)
                .forEach(id -> CLUSTER.broker(id).controller().currentImage(0).join());
        return admin.describeTopics(List.of(name.topic()))
                .allTopicNames()
                .get()
                .get(name.topic())
                .partitions()
                .get(name.partition());
    }

    private LogDirDescription directoryOf(int broker) throws Exception {
        return admin.describeLogDirs(List.of(broker))
                .allDescriptions()
                .get()
                .get(broker)
                .values()
                .iterator()
                .next();
    }

    /** Names a partition twice, which Kafka's admin client cannot do. */
    private static List<Errors> errorsOfNamingTwice(TopicPartition name) throws IOException {
        var move = new ReassignablePartition().setReplicas(List.of(2));
        var request = new AlterPartitionReassignmentsRequestData()
                .setTopics(List.of(new ReassignableTopic().setName(name.topic()).setPartitions(List.of(move, move))));
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            return wire.call(request, 0, AlterPartitionReassignmentsResponseData.class).responses().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .map(partition -> Errors.forCode(partition.errorCode()))
                    .toList();
        }
    }

    private static void write(TopicPartition name, String value) throws Exception {
        try (var producer = new KafkaProducer<>(settings(), new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>(name.topic(), name.partition(), null, value))
                    .get();
        }
    }

    private static void stop(int broker) {
        CLUSTER.stop(broker);
        await().until(() -> !CLUSTER.broker(1).metadata().image().isActive(broker));
    }

    private static void assertFails(Future<?> call, Errors error, String reason) {
        assertThatThrownBy(call::get)
                .cause()
                .isInstanceOf(error.exception().getClass())
                .hasMessageContaining(reason);
    }

    private static List<Integer> ids(List<Node> nodes) {
        return nodes.stream().map(Node::id).toList();
    }

    private static Map<String, Object> settings() {
        return Map.of("bootstrap.servers", CLUSTER.address(1).toString());
    }
}
