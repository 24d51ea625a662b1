package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.createRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Admin requests that the stock client would not send. */
class TopicAdminTest extends OneBrokerFixture {
    @Test
    void topicsAreCreatedAndDeletedInEveryVersion() throws IOException {
        for (int version : versionsOf(ApiKeys.CREATE_TOPICS)) {
            CreatableTopic wanted = newTopic(1);
            var made = new TestTopic(wanted.name(), Uuid.ZERO_UUID);
            assertThat(only(wire.call(createRequest(wanted), version, CreateTopicsResponseData.class)
                                    .topics())
                            .errorCode())
                    .isZero();
            assertThat(wire.describe(made).partitions()).hasSize(1);

            var deletion = version == 7
                    ? new DeleteTopicsRequestData().setTopics(List.of(new DeleteTopicState().setName(wanted.name())))
                    : new DeleteTopicsRequestData().setTopicNames(List.of(wanted.name()));
            assertThat(only(wire.call(deletion, version - 1, DeleteTopicsResponseData.class)
                                    .responses())
                            .errorCode())
                    .isZero();
            assertThat(wire.describe(made).errorCode()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        }
    }

    @Test
    void aTopicThatIsNamedTwiceIsLeftAlone() throws IOException {
        CreatableTopic wanted = newTopic(1);
        var created = wire.call(createRequest(wanted, wanted.duplicate()), 7, CreateTopicsResponseData.class);
        var deleted = wire.call(
                new DeleteTopicsRequestData().setTopicNames(List.of(topic.name(), topic.name())),
                5,
                DeleteTopicsResponseData.class);

        assertThat(only(created.topics()).errorCode()).isEqualTo(Errors.INVALID_REQUEST.code());
        assertThat(only(deleted.responses()).errorCode()).isEqualTo(Errors.INVALID_REQUEST.code());
        assertThat(wire.describe(new TestTopic(wanted.name(), Uuid.ZERO_UUID)).partitions())
                .isEmpty();
        assertThat(wire.describe(topic).partitions()).hasSize(1);
    }

    @Test
    void aDeletionNeedsEitherANameOrAnId() throws IOException {
        var request = new DeleteTopicsRequestData()
                .setTopics(List.of(
                        new DeleteTopicState(),
                        new DeleteTopicState().setName(topic.name()).setTopicId(topic.id())));

        assertThat(wire.call(request, 6, DeleteTopicsResponseData.class).responses())
                .hasSize(2)
                .allMatch(each -> each.errorCode() == Errors.INVALID_REQUEST.code());
    }

    @Test
    void aBadDefinitionGetsKafkasError() throws IOException {
        CreatableTopic gap = newTopic(-1).setReplicationFactor((short) -1);
        gap.assignments()
                .add(new CreatableReplicaAssignment().setPartitionIndex(1).setBrokerIds(List.of(1)));
        CreatableTopic nullConfig = newTopic(1);
        nullConfig
                .configs()
                .add(new CreatableTopicConfig().setName("retention.ms").setValue(null));
        var request = createRequest(
                gap,
                nullConfig,
                newTopic(0),
                newTopic(1).setReplicationFactor((short) 2),
                newTopic(1).setName(topic.name()),
                newTopic(1).setName("x".repeat(32_767)));

        assertThat(wire.call(request, 7, CreateTopicsResponseData.class).topics())
                .extracting(each -> Errors.forCode(each.errorCode()))
                .containsExactly(
                        Errors.INVALID_REPLICA_ASSIGNMENT,
                        Errors.INVALID_CONFIG,
                        Errors.INVALID_PARTITIONS,
                        Errors.INVALID_REPLICATION_FACTOR,
                        Errors.TOPIC_ALREADY_EXISTS,
                        Errors.INVALID_TOPIC_EXCEPTION);
    }
}
