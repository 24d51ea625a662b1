package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class CommittedOffsetsTest extends CoordinatorFixture {
    @Test
    void offsetsGoInAndComeOutInEveryVersion() throws IOException {
        for (int version : versionsOf(ApiKeys.OFFSET_COMMIT)) {
            assertThat(commit(commitRequest(version), version)).isEqualTo(Errors.NONE);
            assertThat(committed()).isEqualTo(version);
        }
        for (int version : versionsOf(ApiKeys.OFFSET_FETCH)) {
            var request = version < 8
                    ? new OffsetFetchRequestData()
                            .setGroupId(name)
                            .setTopics(List.of(new OffsetFetchRequestTopic()
                                    .setName(topic.name())
                                    .setPartitionIndexes(List.of(0))))
                    : new OffsetFetchRequestData()
                            .setGroups(List.of(new OffsetFetchRequestGroup()
                                    .setGroupId(name)
                                    .setTopics(null)));
            var response = wire.call(request, version, OffsetFetchResponseData.class);
            assertThat(
                            version < 8
                                    ? only(only(response.topics()).partitions()).committedOffset()
                                    : only(only(only(response.groups()).topics())
                                                    .partitions())
                                            .committedOffset())
                    .isEqualTo(10);
        }
    }

    @Test
    void aRestartKeepsTheLastCommitWithItsEpochAndMetadata() throws IOException {
        commit("", -1, 900);
        var request = commitRequest(7);
        only(only(request.topics()).partitions()).setCommittedMetadata(" 位移 ").setCommittedLeaderEpoch(3);
        commit(request, 9);

        restart();

        assertThat(committed(false))
                .isEqualTo(new OffsetFetchResponsePartitions()
                        .setCommittedOffset(7)
                        .setCommittedLeaderEpoch(3)
                        .setMetadata(" 位移 "));
    }

    @Test
    void pipelinedCommitsKeepTheirOrder() throws IOException {
        wire.send(IntStream.range(0, 100)
                .mapToObj(offset -> wire.frame(commitRequest(offset), 9))
                .toArray(byte[][]::new));
        for (int i = 0; i < 100; i++) {
            wire.receive(OffsetCommitResponseData.class);
        }

        assertThat(committed()).isEqualTo(99);
    }

    @Test
    void badCommitsChangeNothing() throws IOException {
        assertThat(commit("m", 4, 1)).isEqualTo(Errors.GROUP_ID_NOT_FOUND);
        assertThat(commit(commitRequest(1).setGenerationIdOrMemberEpoch(4), 8)).isEqualTo(Errors.ILLEGAL_GENERATION);
        commit("", -1, 5);
        var wordy = commitRequest(6);
        only(only(wordy.topics()).partitions()).setCommittedMetadata("x".repeat(4097));
        var misplaced = commitRequest(6);
        only(only(misplaced.topics()).partitions()).setPartitionIndex(2);

        assertThat(commit(wordy, 9)).isEqualTo(Errors.OFFSET_METADATA_TOO_LARGE);
        assertThat(commit(misplaced, 9)).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(committed()).isEqualTo(5);
    }

    @Test
    void aNewTopicOfTheSameNameInheritsNothing() throws IOException {
        commit("", -1, 5);

        assertThat(deleteTopic(topic.name())).isEqualTo(Errors.NONE);
        topic = wire.create(newTopic(1).setName(topic.name()));

        assertThat(committed()).isEqualTo(-1);
        commit("", -1, 2);
        restart();
        assertThat(committed()).isEqualTo(2);
    }

    @Test
    void theInternalTopicsAreMarkedAndCannotBeWrittenOrDeleted() throws IOException {
        for (String internal : List.of("__consumer_offsets", "__transaction_state")) {
            var described = wire.describe(new TestTopic(internal, Uuid.ZERO_UUID));

            assertThat(described.isInternal()).isTrue();
            assertThat(wire.produce(new TestTopic(internal, described.topicId()), batch("x"))
                            .errorCode())
                    .isEqualTo(Errors.INVALID_TOPIC_EXCEPTION.code());
            assertThat(deleteTopic(internal)).isEqualTo(Errors.INVALID_REQUEST);
        }
    }

    private Errors deleteTopic(String topicName) throws IOException {
        var request = new DeleteTopicsRequestData().setTopicNames(List.of(topicName));
        return Errors.forCode(
                only(wire.call(request, 5, DeleteTopicsResponseData.class).responses())
                        .errorCode());
    }
}
