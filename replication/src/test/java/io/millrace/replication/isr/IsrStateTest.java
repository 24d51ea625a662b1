package io.millrace.replication.isr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.IsrProposal;
import io.millrace.replication.TestImages;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Broker 1 leads brokers 2 and 3. Its epoch starts at offset 10, with the high watermark at 5 and the clock at 0. */
class IsrStateTest {
    private static final long MAX_LAG_MS = 1000;
    private static final long RESEND_MS = 500;
    private static final ClusterImage IMAGE = TestImages.withBrokers();

    private record Session(int followerId, long followerBrokerEpoch, long confirmedOffset, boolean hasLeadersStart)
            implements FollowerSession {}

    @Test
    void theHighWatermarkWaitsForTheWholeIsrAndTheLeader() {
        IsrState isr = leading(1, 2, 3);
        isr.onConfirmed(at(2, 10));
        assertThat(isr.advanceHighWatermark(10)).isFalse();

        isr.onConfirmed(at(3, 9));
        isr.advanceHighWatermark(8);
        assertThat(isr.highWatermark()).isEqualTo(8);
        isr.advanceHighWatermark(10);
        assertThat(isr.highWatermark()).isEqualTo(9);
        assertThat(isr.hasCurrentWatermark()).isFalse();

        isr.onConfirmed(at(3, 10));
        isr.advanceHighWatermark(10);
        assertThat(isr.hasCurrentWatermark()).isTrue();
    }

    @Test
    void nothingCommitsBelowTheMinimumIsr() {
        IsrState isr = leading(1);

        assertThat(isr.advanceHighWatermark(10)).isFalse();
        assertThat(isr.maySucceed(2)).isTrue();
    }

    @Test
    void aLaggingFollowerHoldsTheHighWatermarkUntilTheControllerRemovesIt() {
        IsrState isr = leading(1, 2, 3);
        isr.onConfirmed(at(3, 10));
        isr.onAppended(20, 400);
        isr.onConfirmed(at(2, 20));

        assertThat(isr.msUntilReview(400)).isEqualTo(MAX_LAG_MS + 1);
        assertThat(isr.review(IMAGE, 1400)).isNull();
        assertThat(isr.review(IMAGE, 1401).getIsrList()).containsExactly(1, 2);
        isr.advanceHighWatermark(20);
        assertThat(isr.highWatermark()).isEqualTo(10);

        isr.onPartitionChanged(partition(1, List.of(1, 2)));
        isr.advanceHighWatermark(20);
        assertThat(isr.highWatermark()).isEqualTo(20);
    }

    @Test
    void anIdlePartitionNeedsNoTimerAndKeepsItsIsr() {
        IsrState isr = leading(1, 2, 3);
        isr.onConfirmed(at(2, 10));
        isr.onConfirmed(at(3, 10));

        assertThat(isr.msUntilReview(0)).isEqualTo(Long.MAX_VALUE);
        assertThat(isr.review(IMAGE, 100 * MAX_LAG_MS)).isNull();
    }

    @Test
    void aFollowerThatNeverFetchesLeavesTheIsrOfAnIdlePartition() {
        IsrState isr = leading(1, 2, 3);
        isr.onConfirmed(at(2, 10));

        assertThat(isr.review(IMAGE, isr.msUntilReview(0)).getIsrList()).containsExactly(1, 2);
    }

    @Test
    void aFollowerJoinsAtTheStartOfTheEpochAndCountsFromTheProposalOn() {
        IsrState isr = leading(1, 2);
        isr.onConfirmed(at(3, 9));
        assertThat(isr.review(IMAGE, 0)).isNull();

        isr.onConfirmed(at(3, 10));
        assertThat(isr.review(IMAGE, 0).getJoinerEpochsMap()).isEqualTo(Map.of(3, 3L));

        isr.onAppended(20, 0);
        isr.onConfirmed(at(2, 20));
        isr.advanceHighWatermark(20);
        assertThat(isr.highWatermark()).isEqualTo(10);
    }

    @Test
    void aFollowerDoesNotJoinWhileFencedDetachedOrWithoutTheLogStartOffset() {
        IsrState isr = leading(1, 2);
        isr.onConfirmed(new Session(3, 3, 10, false));
        assertThat(isr.review(IMAGE, 0)).isNull();

        isr.onConfirmed(at(3, 10));
        var fenced = new MetadataRecord.BrokerChanged(IMAGE.broker(3).withState(RegisteredBroker.State.FENCED));
        assertThat(isr.review(TestImages.with(IMAGE, fenced), 0)).isNull();

        isr.onDetached(at(3, 10));
        assertThat(isr.review(IMAGE, 0)).isNull();
        assertThat(isr.isAbsent(3)).isTrue();
    }

    @Test
    void aProposalIsRepeatedUnchangedUntilThePartitionEpochMoves() {
        IsrState isr = leading(1, 2);
        isr.onConfirmed(at(2, 10));
        isr.onConfirmed(at(3, 10));
        IsrProposal first = isr.review(IMAGE, 0);
        isr.onDetached(at(3, 10));

        assertThat(isr.review(IMAGE, RESEND_MS - 1)).isNull();
        assertThat(isr.review(IMAGE, RESEND_MS)).isNotNull().isEqualTo(first);

        isr.onPartitionChanged(partition(1, List.of(1, 2)));
        assertThat(isr.isInMaximalIsr(3)).isFalse();
        assertThat(isr.review(IMAGE, 2 * RESEND_MS)).isNull();
    }

    @Test
    void theSameIsrIsProposedToConfirmThatTheLeaderOutlivedARemovedReplica() {
        IsrState isr = leading(1, 2);
        List<Integer> all = List.of(1, 2, 3);
        isr.onPartitionChanged(new Partition(all, List.of(1, 2), List.of(), all, 1, 0, 1, 2, false, null));

        assertThat(isr.review(IMAGE, 0).getIsrList()).containsExactly(1, 2);
    }

    @Test
    void aFollowerCannotConfirmAheadOfTheLeadersAppends() {
        IsrState isr = leading(1, 2);
        isr.onConfirmed(at(2, 1000));
        isr.onAppended(20, 0);
        isr.advanceHighWatermark(20);

        assertThat(isr.highWatermark()).isEqualTo(10);
    }

    @Test
    void aBrokenInvariantIsReportedWithTheState() {
        IsrState isr = leading(1, 2);

        assertThatIllegalStateException()
                .isThrownBy(() -> isr.onAppended(9, 0))
                .withMessageContainingAll("orders-0", "high watermark 5", "log end 10", "ISR [1, 2]");
        assertThatIllegalStateException().isThrownBy(() -> isr.advanceHighWatermark(11));
    }

    /** The controller may apply a proposal, refuse it or lose it, and the leader learns the outcome late. */
    @Property(tries = 300, seed = "21")
    void everyReplicaThatTheControllerCouldElectHasAllCommittedRecords(@ForAll long seed) {
        var random = new Random(seed);
        IsrState isr = leading(1, 2, 3);
        Partition atController = isr.partition();
        IsrProposal sent = null;
        long[] ends = {0, 10, 5, 7};
        long nowMs = 0;
        for (int step = 0; step < 300; step++) {
            long before = isr.highWatermark();
            int follower = 2 + random.nextInt(2);
            switch (random.nextInt(6)) {
                case 0 -> {
                    ends[1] += 1 + random.nextInt(5);
                    isr.onAppended(ends[1], nowMs);
                }
                case 1, 2 -> {
                    ends[follower] = Math.min(ends[1], ends[follower] + random.nextInt(12));
                    isr.onConfirmed(at(follower, ends[follower]));
                }
                case 3 -> {
                    if (sent != null && sent.getPartitionEpoch() == atController.partitionEpoch()) {
                        List<Integer> members = random.nextInt(4) == 0 ? atController.isr() : sent.getIsrList();
                        atController = partition(atController.partitionEpoch() + 1, members);
                    }
                }
                case 4 -> isr.onPartitionChanged(atController);
                default -> {
                    long quietMs = isr.msUntilReview(nowMs);
                    long passedMs = random.nextInt((int) MAX_LAG_MS);
                    nowMs += passedMs;
                    IsrProposal due = isr.review(IMAGE, nowMs);
                    assertThat(due != null).as("a proposal is due: %s", isr).isEqualTo(passedMs >= quietMs);
                    sent = due == null ? sent : due;
                }
            }
            isr.advanceHighWatermark(ends[1]);
            IsrProposal proposal = isr.review(IMAGE, nowMs);
            sent = proposal == null ? sent : proposal;

            assertThat(isr.highWatermark()).isBetween(before, ends[1]);
            for (int member : atController.isr()) {
                assertThat(ends[member]).as("broker %d of %s", member, isr).isGreaterThanOrEqualTo(isr.highWatermark());
            }
        }
    }

    private static IsrState leading(Integer... isr) {
        return new IsrState(
                TestImages.NAME,
                TestImages.TOPIC_ID,
                partition(0, List.of(isr)),
                10,
                5,
                new IsrState.Timeouts(MAX_LAG_MS, RESEND_MS),
                0);
    }

    private static Partition partition(int partitionEpoch, List<Integer> isr) {
        return new Partition(List.of(1, 2, 3), isr, List.of(), isr, 1, 0, partitionEpoch, 2, false, null);
    }

    private static Session at(int followerId, long confirmedOffset) {
        return new Session(followerId, followerId, confirmedOffset, true);
    }
}
