package io.millrace.metadata.ratis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.QuorumReport;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Observers are tracked from their queries alone, so these tests need neither a Raft group nor a client. */
class QuorumMemberTrackerTest {
    private static final Id DIRECTORY_ID = MetadataProtos.of(new UUID(1, 2));

    private long nowMs;
    private final QuorumMemberTracker tracker = new QuorumMemberTracker(null, null, null, () -> nowMs);

    @Test
    void anObserverIsReportedUntilFiveSecondsAfterItsLastQuery() {
        tracker.onObserver(7, DIRECTORY_ID);
        nowMs = 3000;
        tracker.onObserver(7, DIRECTORY_ID);

        nowMs = 8000;
        assertThat(observers())
                .extracting(
                        QuorumReport.Member::getId,
                        QuorumReport.Member::getDirectoryId,
                        QuorumReport.Member::getSilentMs)
                .containsExactly(tuple(7, DIRECTORY_ID, 5000L));
        nowMs++;
        assertThat(observers()).isEmpty();
    }

    @Test
    void observersAreBoundedAndExpiredOnesMakeRoom() {
        IntStream.range(0, 1500).forEach(id -> tracker.onObserver(id, DIRECTORY_ID));
        assertThat(observers()).hasSize(1000);

        nowMs = 6000;
        tracker.onObserver(2000, DIRECTORY_ID);
        assertThat(observers()).extracting(QuorumReport.Member::getId).containsExactly(2000);
    }

    private List<QuorumReport.Member> observers() {
        return tracker.addTo(QuorumReport.getDefaultInstance()).getObserversList();
    }
}
