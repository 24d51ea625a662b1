package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.GROUP;
import static io.millrace.core.groups.GroupFixture.SESSION_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.Response;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OffsetRulesTest {
    private static final TopicPartition FIRST = new TopicPartition("t", 0);
    private static final ProducerIdentity PRODUCER = new ProducerIdentity(7, (short) 0);
    private static final long HOUR_MS = 3_600_000;

    private final GroupFixture group = new GroupFixture();

    @Test
    void aCommitSurvivesFailoverAndMakesASimpleGroup() {
        group.commit(MemberIdentity.NONE, 0, 5);

        group.failOver();

        assertThat(fetch(false).value().offset()).isEqualTo(5);
        assertThat(group.state.list())
                .containsExactly(new GroupSummary(GROUP, ClassicGroups.TYPE, "", GroupState.EMPTY));
    }

    @Test
    void onlyAMemberOfTheCurrentGenerationMayCommit() {
        MemberIdentity member = group.startClassicGroup(null);

        assertThat(group.commit(member, 0, 1)).isEqualTo(ErrorCode.NONE);
        assertThat(group.commit(new MemberIdentity(member.memberId(), null, 0), 0, 2))
                .isEqualTo(ErrorCode.ILLEGAL_GENERATION);
        assertThat(group.commit(MemberIdentity.NONE, 0, 3)).isEqualTo(ErrorCode.UNKNOWN_MEMBER_ID);
        assertThat(fetch(false).value().offset()).isEqualTo(1);
    }

    @Test
    void aStaleMemberEpochMayCommitOnlyThePartitionsThatItHadThen() {
        group.heartbeat("a", 0, Set.of());
        group.log.growTopic("t", 5);
        group.state.onTopicsChanged(false);
        group.heartbeat("a", 1, group.partitions);
        var stale = new MemberIdentity("a", null, 1);

        assertThat(group.commit(stale, 0, 1)).isEqualTo(ErrorCode.NONE);
        assertThat(group.commit(stale, 4, 1)).isEqualTo(ErrorCode.STALE_MEMBER_EPOCH);
        assertThat(group.state.offsets().fetch(GROUP, stale, null, false).error())
                .isEqualTo(ErrorCode.STALE_MEMBER_EPOCH);
    }

    @Test
    void aTransactionalCommitIsUnstableUntilItsMarkerEvenAcrossFailover() {
        group.commit(MemberIdentity.NONE, 0, 1);
        group.state.commitInTransaction(
                GROUP,
                MemberIdentity.NONE,
                new TransactionalWriter("x", PRODUCER, true),
                Map.of(FIRST, new OffsetCommit(2, -1, "")),
                new Response<>());

        group.failOver();
        assertThat(fetch(true).error()).isEqualTo(ErrorCode.UNSTABLE_OFFSET_COMMIT);
        assertThat(fetch(false).value().offset()).isEqualTo(1);

        group.log.appendMarker(new Marker(PRODUCER.id(), PRODUCER.epoch(), true, 0));
        group.failOver();
        assertThat(fetch(true).value().offset()).isEqualTo(2);
    }

    @Test
    void nothingIsCommittedUnderTheMinimumIsr() {
        group.log.setUnderMinIsr(true);

        assertThat(group.commit(MemberIdentity.NONE, 0, 1)).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);
        assertThat(fetch(false)).isNull();
    }

    @Test
    void anOffsetOfASubscribedTopicNeitherExpiresNorCanBeDeleted() {
        MemberIdentity member = group.startClassicGroup(null);
        group.commit(member, 0, 1);
        while (group.log.timeMs() < 2 * HOUR_MS) {
            group.log.advance(SESSION_MS - 1);
            group.classicHeartbeat(member);
        }

        assertThat(group.state.offsets().delete(GROUP, Set.of(FIRST)).value())
                .containsEntry(FIRST, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
        group.log.advance(HOUR_MS);
        assertThat(fetch(false))
                .as("within the retention after the group became empty")
                .isNotNull();
        group.log.advance(HOUR_MS);
        assertThat(group.state.list()).isEmpty();
    }

    @Test
    void aNewTopicOfTheSameNameInheritsNoOffsets() {
        group.commit(MemberIdentity.NONE, 0, 1);
        group.log.deleteTopic("t");
        group.log.growTopic("t", 1);

        group.failOver();

        assertThat(fetch(false)).isNull();
        assertThat(group.log.usedBytes()).isZero();
    }

    @Test
    void aCommitsOwnRetentionTimeSurvivesCompactionAndFailover() {
        group.log.finalizeUpgrade();
        commitFor(Long.MAX_VALUE);
        commitFor(10 * HOUR_MS);
        group.log.compact();
        group.failOver();

        group.log.advance(9 * HOUR_MS);
        assertThat(fetch(false)).isNotNull();
        group.log.advance(2 * HOUR_MS);
        assertThat(fetch(false)).isNull();
    }

    @Test
    void aShortRetentionTimeCountsFromTheCommit() {
        group.log.finalizeUpgrade();
        commitFor(1000);

        group.log.advance(1000);
        group.state.offsets().expire();

        assertThat(fetch(false)).isNull();
    }

    @Test
    void aRetentionTimeIsNotStoredUntilTheUpgradeIsFinalized() {
        commitFor(10 * HOUR_MS);
        group.failOver();

        assertThat(fetch(false).value().expireTimeMs()).isEqualTo(-1);
    }

    private void commitFor(long retentionMs) {
        var offsets = Map.of(FIRST, new OffsetCommit(7, -1, "", retentionMs));
        assertThat(group.state
                        .offsets()
                        .commit(GROUP, MemberIdentity.NONE, ProducerIdentity.NONE, offsets)
                        .value())
                .isEmpty();
    }

    private Outcome<CommittedOffset> fetch(boolean requireStable) {
        return group.state
                .offsets()
                .fetch(GROUP, MemberIdentity.NONE, List.of(FIRST), requireStable)
                .value()
                .get(FIRST);
    }
}
