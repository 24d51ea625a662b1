package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.only;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A test with a connection to a single node whose coordinators are up, a fresh topic, and a fresh name. */
abstract class CoordinatorFixture {
    static final int MAX_GROUP_SIZE = 3;

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            1,
            Map.of(
                    "offsets.topic.num.partitions", "1",
                    "transaction.state.log.num.partitions", "1",
                    "group.initial.rebalance.delay.ms", "0",
                    "group.min.session.timeout.ms", "100",
                    "group.max.size", "" + MAX_GROUP_SIZE,
                    "group.consumer.max.size", "" + MAX_GROUP_SIZE));

    /** For a group, a transactional id, or both. */
    final String name = "n-" + UUID.randomUUID();

    private final List<RawKafkaConnection> opened = new ArrayList<>();
    RawKafkaConnection wire;
    TestTopic topic;

    @BeforeEach
    void connectAndCreateTopic() throws IOException {
        awaitCoordinators();
        topic = wire.create(2);
    }

    @AfterEach
    void disconnect() throws IOException {
        for (RawKafkaConnection each : opened) {
            each.close();
        }
    }

    RawKafkaConnection connect() throws IOException {
        opened.add(new RawKafkaConnection(CLUSTER.address(1)));
        return opened.get(opened.size() - 1);
    }

    /** The coordinators load their state from the log again. */
    void restart() throws IOException {
        CLUSTER.stop(1);
        CLUSTER.start();
        awaitCoordinators();
        wire.awaitLeadership(topic);
    }

    /** A generation of -1 and an empty member id commit from outside the group. */
    Errors commit(String memberId, int generation, long offset) throws IOException {
        return commit(commitRequest(offset).setMemberId(memberId).setGenerationIdOrMemberEpoch(generation), 9);
    }

    OffsetCommitRequestData commitRequest(long offset) {
        return new OffsetCommitRequestData()
                .setGroupId(name)
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(offset)))));
    }

    Errors commit(OffsetCommitRequestData request, int version) throws IOException {
        var response = wire.call(request, version, OffsetCommitResponseData.class);
        return Errors.forCode(only(only(response.topics()).partitions()).errorCode());
    }

    /** The group's offset for partition 0. */
    OffsetFetchResponsePartitions committed(boolean requireStable) throws IOException {
        var request = new OffsetFetchRequestData()
                .setRequireStable(requireStable)
                .setGroups(List.of(new OffsetFetchRequestGroup()
                        .setGroupId(name)
                        .setTopics(List.of(new OffsetFetchRequestTopics()
                                .setName(topic.name())
                                .setPartitionIndexes(List.of(0))))));
        var group = only(wire.call(request, 9, OffsetFetchResponseData.class).groups());
        return only(only(group.topics()).partitions());
    }

    long committed() throws IOException {
        return committed(false).committedOffset();
    }

    private void awaitCoordinators() throws IOException {
        wire = connect();
        for (byte type = 0; type < 2; type++) {
            wire.call(
                    new FindCoordinatorRequestData().setKey(name).setKeyType(type),
                    3,
                    FindCoordinatorResponseData.class);
        }
        await().pollDelay(Duration.ZERO).until(() -> {
            var group = wire.call(
                    new DescribeGroupsRequestData().setGroups(List.of(name)), 5, DescribeGroupsResponseData.class);
            var transaction = wire.call(
                    new DescribeTransactionsRequestData().setTransactionalIds(List.of("absent")),
                    0,
                    DescribeTransactionsResponseData.class);
            return only(group.groups()).errorCode() == 0
                    && only(transaction.transactionStates()).errorCode() == Errors.TRANSACTIONAL_ID_NOT_FOUND.code();
        });
    }
}
