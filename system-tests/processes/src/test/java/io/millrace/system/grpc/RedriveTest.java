package io.millrace.system.grpc;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.QueueStubs.numbered;
import static io.millrace.system.grpc.QueueStubs.values;
import static io.millrace.v1.Disposition.DISPOSITION_ACCEPT;
import static io.millrace.v1.Disposition.DISPOSITION_REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.millrace.system.grpc.ReceiveStreamClient.Delivery;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.Header;
import io.millrace.v1.NewRecord;
import io.millrace.v1.QueuePartition;
import io.millrace.v1.RedriveDeadLettersRequest;
import io.millrace.v1.RedriveDeadLettersResponse;
import io.millrace.v1.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class RedriveTest {
    @RegisterExtension
    static final TestCluster CLUSTER = QueueStubs.newCluster();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private final QueueStubs queue = new QueueStubs(CLUSTER, stubs);
    private final String deadLetters = "dlq." + GrpcStubs.newName();

    @BeforeEach
    void createDeadLetterTopic() {
        stubs.admin(1)
                .createTopic(CreateTopicRequest.newBuilder()
                        .setName(deadLetters)
                        .addAssignments(GrpcStubs.on(3, 1, 2))
                        .addAssignments(GrpcStubs.on(1, 2, 3))
                        .putConfigs("errors.deadletterqueue.group.enable", "true")
                        .build());
        queue.configure(Map.of("errors.deadletterqueue.topic.name", deadLetters));
    }

    @Test
    void aRecordThatIsStillInItsTopicComesAgainForThisGroupAlone() {
        String topic = stubs.topicLedBy(1, 2);
        stubs.write(topic, 0, "a", "b");
        stubs.write(topic, 1, "c");
        var neighbour = new QueueStubs(CLUSTER, stubs);
        neighbour.configure(Map.of("errors.deadletterqueue.topic.name", deadLetters));
        rejectAll(neighbour, topic, 3);
        rejectAll(queue, topic, 3);

        assertThat(redrive(request().setDryRun(true))).containsExactly(3L, 0L, 0L);
        queue.awaitSum(QueuePartition::getLag, 0);
        assertThat(redrive(request().setMaxRecords(1))).containsExactly(1L, 0L, 0L);
        assertThat(redrive(request())).containsExactly(2L, 0L, 0L);
        assertThat(redrive(request())).containsExactly(0L, 0L, 0L);

        List<Delivery> again = queue.join(3, 0, topic).take(3);
        assertThat(again)
                .extracting(Delivery::value, each -> each.record().getOffset(), Delivery::count)
                .containsExactlyInAnyOrder(tuple("a", 0L, 1), tuple("b", 1L, 1), tuple("c", 0L, 1));
        assertThat(stubs.readAll(1, topic, 0)).containsExactly("a", "b");
        neighbour.awaitSum(QueuePartition::getLag, 0);
    }

    @Test
    void aRecordThatRetentionHasTakenIsWrittenAgainWithItsKeyAndHeaders() {
        String topic = stubs.topicLedBy(2);
        Header trace = Header.newBuilder()
                .setKey("trace")
                .setValue(ByteString.copyFromUtf8("7"))
                .build();
        stubs.records(1)
                .produce(GrpcStubs.produce(topic)
                        .addRecords(keyed("k", "gone").addHeaders(trace))
                        .addRecords(GrpcStubs.record("kept"))
                        .build());
        rejectAll(queue, topic, 2);
        deleteBefore(topic, 1);

        assertThat(redrive(request())).containsExactly(1L, 1L, 0L);

        assertThat(queue.join(1, 0, topic).take(2))
                .extracting(Delivery::record)
                .extracting(
                        StoredRecord::getOffset,
                        each -> each.getKey().toStringUtf8(),
                        each -> each.getValue().toStringUtf8(),
                        StoredRecord::getHeadersList)
                .containsExactlyInAnyOrder(tuple(1L, "", "kept", List.of()), tuple(2L, "k", "gone", List.of(trace)));
    }

    @Test
    void aRecordThatCompactionHasTakenIsWrittenAgain() {
        String topic = stubs.topicLedBy(
                Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"), 2);
        stubs.records(1)
                .produce(GrpcStubs.produce(topic).addRecords(keyed("k", "old")).build());
        rejectAll(queue, topic, 1);
        await().until(() -> {
            stubs.records(1)
                    .produce(GrpcStubs.produce(topic)
                            .addRecords(keyed("k", "new"))
                            .build());
            return !stubs.readAll(1, topic, 0).contains("old");
        });

        assertThat(redrive(request())).containsExactly(0L, 1L, 0L);

        assertThat(stubs.readAll(1, topic, 0)).endsWith("old");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherRecordAtTheSameOffsetOfARecreatedTopicIsLeftAlone(boolean hasPayload) {
        queue.configure(Map.of("errors.deadletterqueue.copy.record.enable", Boolean.toString(hasPayload)));
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "first life");
        rejectAll(queue, topic, 1);
        stubs.admin(1)
                .deleteTopic(DeleteTopicRequest.newBuilder().setName(topic).build());
        queue.awaitMetadata();
        assertThat(redrive(request().setDryRun(true))).containsExactly(0L, 0L, 1L);
        stubs.admin(1)
                .createTopic(CreateTopicRequest.newBuilder()
                        .setName(topic)
                        .addAssignments(GrpcStubs.on(3, 1, 2))
                        .putConfigs("message.timestamp.after.max.ms", "86400000")
                        .build());
        queue.awaitMetadata();
        long hoursLaterMs = System.currentTimeMillis() + 7_200_000;
        stubs.records(1)
                .produce(GrpcStubs.produce(topic)
                        .addRecords(GrpcStubs.record("second life").setTimestampMs(hoursLaterMs))
                        .build());

        assertThat(redrive(request())).isEqualTo(hasPayload ? List.of(0L, 1L, 0L) : List.of(0L, 0L, 1L));

        assertThat(stubs.readAll(1, topic, 0))
                .isEqualTo(hasPayload ? List.of("second life", "first life") : List.of("second life"));
    }

    @Test
    void aDeadLetterWithoutPayloadIsRequeuedOrElseSkipped() {
        queue.configure(Map.of("errors.deadletterqueue.copy.record.enable", "false"));
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "gone", "kept");
        rejectAll(queue, topic, 2);
        deleteBefore(topic, 1);
        Header group = Header.newBuilder()
                .setKey("__dlq.errors.group")
                .setValue(ByteString.copyFromUtf8(queue.id))
                .build();
        stubs.records(1)
                .produce(GrpcStubs.produce(deadLetters, "no dead letter")
                        .addRecords(GrpcStubs.record("names no source").addHeaders(group))
                        .build());

        assertThat(redrive(request())).containsExactly(1L, 0L, 2L);

        assertThat(values(queue.join(1, 0, topic).take(1))).containsExactly("kept");
    }

    @Test
    void manyChunksGoBackInBatchesThatFitTheTopic() {
        String topic = stubs.topicLedBy(Map.of("max.message.bytes", "60000"), 2);
        var written = new ArrayList<String>();
        for (int batch = 0; batch < 24; batch++) {
            String[] records = numbered("x".repeat(1000) + batch + "/", 50);
            written.addAll(List.of(records));
            stubs.write(topic, 0, records);
        }
        rejectAll(queue, topic, 1200);
        deleteBefore(topic, 500);

        assertThat(redrive(request())).containsExactly(700L, 500L, 0L);

        ReceiveStreamClient member = queue.join(1, 1200, topic);
        List<Delivery> again = member.take(1200);
        assertThat(Set.copyOf(values(again))).isEqualTo(Set.copyOf(written));
        member.settle(DISPOSITION_ACCEPT, again);
        queue.awaitSum(QueuePartition::getLag, 0);
    }

    @Test
    void aGroupWithoutADeadLetterTopicIsRefused() {
        assertThat(assertRefused(
                        INVALID_ARGUMENT,
                        "INVALID_CONFIG",
                        () -> redrive(request().setGroupId("unconfigured"))))
                .contains("errors.deadletterqueue.topic.name");
        assertRefused(
                INVALID_ARGUMENT, "INVALID_REQUEST", () -> redrive(request().setMaxRecords(-1)));
    }

    private static void rejectAll(QueueStubs group, String topic, int count) {
        ReceiveStreamClient member = group.join(1, count, topic);
        member.settle(DISPOSITION_REJECT, member.take(count));
        member.leave();
        group.awaitSum(QueuePartition::getLag, 0);
    }

    private static NewRecord.Builder keyed(String key, String value) {
        return GrpcStubs.record(value).setKey(ByteString.copyFromUtf8(key));
    }

    private void deleteBefore(String topic, long offset) {
        stubs.admin(1)
                .deleteRecords(DeleteRecordsRequest.newBuilder()
                        .setTopic(topic)
                        .setBeforeOffset(offset)
                        .build());
    }

    private RedriveDeadLettersRequest.Builder request() {
        return RedriveDeadLettersRequest.newBuilder().setGroupId(queue.id);
    }

    /** How many were requeued, rewritten and skipped. */
    private List<Long> redrive(RedriveDeadLettersRequest.Builder request) {
        RedriveDeadLettersResponse response = stubs.queues(1).redriveDeadLetters(request.build());
        assertThat(response.getDeadLetterTopic()).isEqualTo(deadLetters);
        return List.of(response.getRequeued(), response.getRewritten(), response.getSkipped());
    }
}
