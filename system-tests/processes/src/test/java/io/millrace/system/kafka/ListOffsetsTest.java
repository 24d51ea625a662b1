package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.timed;
import static io.millrace.system.kafka.KafkaRequests.offsetsRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListOffsetsTest extends OneBrokerFixture {
    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip"})
    void aTimeFindsTheLowestOffsetAtOrAfterIt(String codec) throws IOException {
        wire.produce(topic, timed(Compression.of(codec).build(), 2, 4, 6, 8));
        wire.produce(topic, timed(Compression.of(codec).build(), 5, 20, 12));

        assertFinds(0, 0, 2);
        assertFinds(3, 1, 4);
        assertFinds(4, 1, 4);
        assertFinds(5, 2, 6);
        assertFinds(12, 5, 20);
        assertFinds(21, -1, -1);
        assertThat(wire.offset(topic, 21).leaderEpoch()).isEqualTo(-1);
    }

    @Test
    void negativeTimesAskForSpecialOffsets() throws IOException {
        assertFinds(-3, -1, -1);
        wire.produce(topic, timed(Compression.NONE, 5, 20, 12));

        assertFinds(-1, 3, -1);
        assertFinds(-2, 0, -1);
        assertFinds(-3, 1, 20);
        assertFinds(-4, 0, -1);
        assertFinds(-5, -1, -1);
        assertFinds(-6, -1, -1);
    }

    @Test
    void badRequestsAreRefused() throws IOException {
        assertThat(errorsOf(offsetsRequest(topic, -3), 6)).containsExactly(Errors.UNSUPPORTED_VERSION);
        assertThat(errorsOf(offsetsRequest(topic, -7), 11)).containsExactly(Errors.UNSUPPORTED_VERSION);
        assertThat(errorsOf(offsetsRequest(topic, -1, -2), 11))
                .containsExactly(Errors.INVALID_REQUEST, Errors.INVALID_REQUEST);
        assertThat(errorsOf(offsetsRequest(TestTopic.absent(), -1), 11))
                .containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void deleteRecordsDoesNotTimeOutWithoutAFollowerToWaitFor(int timeoutMs) throws IOException {
        wire.produce(topic, KafkaBatches.timed(Compression.NONE, new long[40]));
        for (int offset = 1; offset <= 40; offset++) {
            var partition = new DeleteRecordsRequestData.DeleteRecordsPartition().setOffset(offset);
            var request = new DeleteRecordsRequestData()
                    .setTimeoutMs(timeoutMs)
                    .setTopics(List.of(new DeleteRecordsRequestData.DeleteRecordsTopic()
                            .setName(topic.name())
                            .setPartitions(List.of(partition))));

            var deleted =
                    only(wire.call(request, 2, DeleteRecordsResponseData.class).topics());

            assertThat(only(deleted.partitions()).lowWatermark()).isEqualTo(offset);
        }
    }

    private void assertFinds(long asked, long offset, long timestamp) throws IOException {
        var found = wire.offset(topic, asked);
        assertThat(found.errorCode()).isZero();
        assertThat(List.of(found.offset(), found.timestamp()))
                .as("time %s", asked)
                .containsExactly(offset, timestamp);
    }

    private Stream<Errors> errorsOf(ListOffsetsRequestData request, int version) throws IOException {
        return only(wire.call(request, version, ListOffsetsResponseData.class).topics()).partitions().stream()
                .map(each -> Errors.forCode(each.errorCode()));
    }
}
