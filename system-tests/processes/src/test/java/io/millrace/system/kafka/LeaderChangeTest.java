package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.idempotent;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.metadataRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What clients are told when they come to a follower, or with what they knew before an election. */
@Tag("slow")
class LeaderChangeTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    private RawKafkaConnection first;
    private RawKafkaConnection second;
    private TestTopic topic;

    @BeforeEach
    void createTopicLedByTheFirstNode() throws IOException {
        CLUSTER.start();
        first = new RawKafkaConnection(CLUSTER.address(1));
        second = new RawKafkaConnection(CLUSTER.address(2));
        CreatableTopic wanted = newTopic(-1).setReplicationFactor((short) -1);
        wanted.assignments().add(new CreatableReplicaAssignment().setBrokerIds(List.of(1, 2, 3)));
        topic = first.create(wanted);
        await().until(() -> second.describe(topic).errorCode() == 0);
    }

    @AfterEach
    void disconnect() throws IOException {
        first.close();
        second.close();
    }

    @Test
    void aFollowerSaysWhereTheLeaderIs() throws IOException {
        var produced = second.call(produceRequest(topic, 0, batch("a")), 13, ProduceResponseData.class);
        var fetched = second.fetch(fetchRequest(topic, position(0, 0)), 18);

        assertThat(List.of(only(produced).errorCode(), only(fetched).errorCode()))
                .containsOnly(Errors.NOT_LEADER_OR_FOLLOWER.code());
        assertThat(List.of(
                        only(produced).currentLeader().leaderId(),
                        only(fetched).currentLeader().leaderId()))
                .containsOnly(1);
        assertThat(List.of(
                        only(produced.nodeEndpoints()).port(),
                        only(fetched.nodeEndpoints()).port()))
                .containsOnly(CLUSTER.address(1).port());
        assertThat(first.read(topic)).isEmpty();
    }

    @Test
    void theOldestOffsetFetchNamesTheWrongCoordinatorOnEveryPartition() throws IOException {
        var find = new FindCoordinatorRequestData().setKey("g");
        int coordinator = await().until(
                        () -> first.call(find, 3, FindCoordinatorResponseData.class), found -> found.errorCode() == 0)
                .nodeId();
        RawKafkaConnection other = coordinator == 1 ? second : first;
        var request = new OffsetFetchRequestData()
                .setGroupId("g")
                .setTopics(List.of(
                        new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0, 1))));

        await().untilAsserted(() -> assertThat(only(other.call(request, 1, OffsetFetchResponseData.class)
                                .topics())
                        .partitions())
                .extracting(each -> Errors.forCode(each.errorCode()))
                .containsExactly(Errors.NOT_COORDINATOR, Errors.NOT_COORDINATOR));
    }

    @Test
    void aRetryToTheNewLeaderIsRecognised() throws IOException {
        MemoryRecords batch = idempotent(first.producerId(), 0, "a", "b");
        first.produce(topic, batch);
        stopTheLeader();

        assertThat(second.produce(topic, batch("c")).baseOffset()).isEqualTo(2);
        assertThat(second.produce(topic, batch).baseOffset()).isZero();
        assertThat(second.read(topic)).containsExactly("a", "b", "c");
    }

    @Test
    void epochsFenceReadersAndShowWhereTheyDiverged() throws IOException {
        first.produce(topic, batch("a", "b", "c"));
        int oldEpoch = leaderEpoch();
        stopTheLeader();
        second.produce(topic, batch("d"));
        int newEpoch = leaderEpoch();

        var fenced = second.fetch(topic, position(0, 0).setCurrentLeaderEpoch(oldEpoch));
        assertThat(fenced.errorCode()).isEqualTo(Errors.FENCED_LEADER_EPOCH.code());
        assertThat(fenced.currentLeader().leaderEpoch()).isEqualTo(newEpoch);
        assertThat(second.fetch(topic, position(0, 0).setCurrentLeaderEpoch(newEpoch + 1))
                        .errorCode())
                .isEqualTo(Errors.UNKNOWN_LEADER_EPOCH.code());
        assertThat(second.fetch(topic, position(0, 4).setLastFetchedEpoch(oldEpoch))
                        .divergingEpoch()
                        .endOffset())
                .isEqualTo(3);
        assertThat(List.of(endOf(oldEpoch), endOf(newEpoch), endOf(newEpoch + 1)))
                .containsExactly(3L, 4L, -1L);
    }

    @Test
    void aStoppedBrokerIsListedOnlyOnRequest() throws IOException {
        stopTheLeader();
        await().untilAsserted(() -> assertThat(
                        only(second.describe(topic).partitions()).offlineReplicas())
                .containsExactly(1));
        var metadata = second.call(metadataRequest(), 12, MetadataResponseData.class);
        var cluster = second.call(
                new DescribeClusterRequestData().setIncludeFencedBrokers(true), 2, DescribeClusterResponseData.class);

        assertThat(metadata.brokers())
                .extracting(MetadataResponseBroker::nodeId)
                .containsExactly(2, 3)
                .contains(metadata.controllerId());
        assertThat(cluster.brokers()).extracting(broker -> broker.isFenced()).containsExactly(true, false, false);
    }

    private void stopTheLeader() {
        CLUSTER.stop(1);
        second.awaitLeadership(topic);
    }

    private int leaderEpoch() throws IOException {
        return only(second.describe(topic).partitions()).leaderEpoch();
    }

    private long endOf(int epoch) throws IOException {
        var request = new OffsetForLeaderEpochRequestData();
        request.topics()
                .add(new OffsetForLeaderTopic()
                        .setTopic(topic.name())
                        .setPartitions(List.of(new OffsetForLeaderPartition().setLeaderEpoch(epoch))));
        var end = only(only(second.call(request, 4, OffsetForLeaderEpochResponseData.class)
                        .topics())
                .partitions());
        assertThat(end.errorCode()).isZero();
        return end.endOffset();
    }
}
