package io.millrace.kafka.apis.records;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedFetch;
import io.millrace.kafka.apis.records.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchRequest.FetchTopic;
import io.millrace.kafka.messages.FetchRequest.ForgottenTopic;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FetchSessionsTest {
    private final FetchSessions sessions = new FetchSessions(2, 5);
    private long nowMs;

    @Test
    void aFullCacheEvictsOnlyIdleSessions() {
        int idle = open(0);
        int busy = open(0);
        assertThat(open(0)).isZero();

        nowMs += FetchSessions.EVICTABLE_AFTER_IDLE_MS;
        assertThat(plan(request(busy, 1)).isOk()).isTrue();

        assertThat(open(0)).isPositive();
        assertThat(open(0)).isZero();
        assertThat(plan(request(idle, 1)).error()).isEqualTo(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
        assertThat(plan(request(busy, 2)).isOk()).isTrue();
    }

    @Test
    void partitionsAreBoundedOverAllSessions() {
        int first = open(0, 1, 2);
        assertThat(open(0, 1, 2)).isZero();
        int second = open(0, 1);

        assertThat(plan(request(second, 1, 2)).error()).isEqualTo(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
        assertThat(plan(request(first, 1, 3, 4)).value().targets()).hasSize(5);
    }

    @Test
    void closingOrEmptyingASessionFreesItsRoom() {
        int closed = open(0, 1, 2);
        int emptied = open(0, 1);
        var forgetting = request(emptied, 1)
                .forgottenTopicsData(List.of(new ForgottenTopic().topic("t").partitions(List.of(0, 1))));

        assertThat(plan(request(closed, -1, 0)).value().sessionId()).isZero();
        assertThat(plan(forgetting).value().sessionId()).isZero();
        assertThat(open(0, 1, 2, 3, 4)).isPositive();
    }

    @Test
    void aWrongEpochOrKindOfTopicNameIsRefusedAndChangesNothing() {
        int id = open(0);

        assertThat(plan(request(id, 2, 1)).error()).isEqualTo(ErrorCode.INVALID_FETCH_SESSION_EPOCH);
        assertThat(sessions.plan(request(id, 1, 1), true, "User:a", nowMs).error())
                .isEqualTo(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR);
        assertThat(plan(request(id, 1)).value().targets()).hasSize(1);
    }

    @Test
    void anotherUserCanNeitherUseNorCloseASession() {
        int id = open(0);

        assertThat(sessions.plan(request(id, 1), false, "User:b", nowMs).error())
                .isEqualTo(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
        sessions.plan(request(id, -1), false, "User:b", nowMs);

        assertThat(plan(request(id, 1)).value().targets()).hasSize(1);
    }

    @Test
    void theResponseToAnOvertakenRequestIsNotRecordedAsSent() {
        Plan overtaken = plan(request(0, 0, 0)).value();
        Plan latest = plan(request(overtaken.sessionId(), 1)).value();
        AuthorizedFetch.PartitionRef target = latest.targets().iterator().next().key();
        var result = new PartitionData().highWatermark(3).logStartOffset(0);

        assertThat(overtaken.mustInclude(target, result)).isTrue();
        assertThat(latest.mustInclude(target, result)).isTrue();
        assertThat(plan(request(latest.sessionId(), 2)).value().mustInclude(target, result))
                .isFalse();
    }

    private int open(int... partitions) {
        return plan(request(0, 0, partitions)).value().sessionId();
    }

    private Outcome<Plan> plan(FetchRequest request) {
        return sessions.plan(request, false, "User:a", nowMs);
    }

    private static FetchRequest request(int id, int epoch, int... partitions) {
        var topic = new FetchTopic()
                .topic("t")
                .partitions(IntStream.of(partitions)
                        .mapToObj(index -> new FetchPartition().partition(index))
                        .toList());
        return new FetchRequest().sessionId(id).sessionEpoch(epoch).topics(List.of(topic));
    }
}
