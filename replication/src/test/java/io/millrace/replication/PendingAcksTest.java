package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PendingAcksTest {
    private final PendingAcks<String> acks = new PendingAcks<>();
    private final List<String> responses = new ArrayList<>();

    @Test
    void writesAreAcknowledgedByOffsetAndADuplicateRightAfterItsOriginal() {
        add("first", 10, 1000);
        add("second", 20, 1000);
        add("duplicate", 10, 1000);

        acks.acknowledgeUpTo(9);
        assertThat(responses).isEmpty();
        acks.acknowledgeUpTo(19);
        assertThat(responses).containsExactly("first", "duplicate");
    }

    @Test
    void eachWriteTimesOutAtItsOwnDeadlineAndIsAnsweredOnce() {
        add("patient", 10, 5000);
        add("hasty", 20, 100);
        assertThat(acks.msUntilTimeout(0)).isEqualTo(100);

        timeOut(99);
        assertThat(responses).isEmpty();
        timeOut(100);
        assertThat(acks.msUntilTimeout(100)).isEqualTo(4900);
        acks.acknowledgeUpTo(20);

        assertThat(responses).containsExactly("hasty timed out", "patient");
        assertThat(acks.msUntilTimeout(100)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void theDeadlineOfAnAcknowledgedWriteFailsNoOther() {
        add("first", 10, 100);
        add("second", 20, 200);
        acks.acknowledgeUpTo(10);
        timeOut(100);

        assertThat(responses).containsExactly("first");
        assertThat(acks.msUntilTimeout(100)).isEqualTo(100);
    }

    @Test
    void aWriteThatIsAddedFromATimeoutKeepsItsDeadline() {
        add("patient", 10, 5000);
        acks.add(20, 100, "", outcome -> add("retry", 30, 300));
        timeOut(100);

        assertThat(acks.msUntilTimeout(100)).isEqualTo(200);
    }

    private void add(String name, long endOffset, long deadlineMs) {
        acks.add(
                endOffset,
                deadlineMs,
                name,
                outcome -> responses.add(outcome.isOk() ? outcome.value() : name + " timed out"));
    }

    private void timeOut(long nowMs) {
        acks.fail(nowMs, () -> Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "Too late."));
    }
}
