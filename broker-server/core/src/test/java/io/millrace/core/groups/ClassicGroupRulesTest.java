package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.REBALANCE_MS;
import static io.millrace.core.groups.GroupFixture.SESSION_MS;
import static io.millrace.core.groups.GroupFixture.SLACK_MS;
import static io.millrace.core.groups.GroupFixture.identity;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.coordinator.Response;
import io.millrace.core.groups.classic.ConsumerProtocol;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncResult;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.metadata.image.PartitionId;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ClassicGroupRulesTest {
    private final GroupFixture group = new GroupFixture();

    @Test
    void aRebalanceWaitsForAllToJoinAndThenForTheLeadersAssignment() {
        MemberIdentity first = group.startClassicGroup(null);

        Response<JoinResult> second = group.join("");
        assertThat(second.isPending()).isTrue();
        assertThat(group.classicHeartbeat(first)).isEqualTo(ErrorCode.REBALANCE_IN_PROGRESS);

        JoinResult leader = group.join(first.memberId()).value();
        assertThat(leader.members()).hasSize(2);
        assertThat(second.value().members()).isEmpty();
        Response<SyncResult> synced = group.sync(identity(second.value()), Map.of());
        assertThat(synced.isPending()).isTrue();

        Set<PartitionId> assigned = Set.of(group.partitions.get(3));
        group.sync(identity(leader), Map.of(second.value().memberId(), assigned));
        assertThat(ConsumerProtocol.readAssignment(synced.value().assignment(), group.log.image()))
                .hasValue(assigned);
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
        assertThat(group.classicHeartbeat(first)).isEqualTo(ErrorCode.ILLEGAL_GENERATION);
    }

    @Test
    void aMemberThatDoesNotRejoinInTimeIsRemoved() {
        MemberIdentity first = group.startClassicGroup(null);
        Response<JoinResult> second = group.join("");

        group.log.advance(REBALANCE_MS + SLACK_MS);

        assertThat(second.value().leaderId()).isEqualTo(second.value().memberId());
        assertThat(group.classicHeartbeat(first)).isEqualTo(ErrorCode.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aLeaderThatNeverSyncsIsRemoved() {
        group.join("").value();

        group.log.advance(REBALANCE_MS + SLACK_MS);

        assertThat(group.groupState()).isEqualTo(GroupState.EMPTY);
    }

    @Test
    void heartbeatsExtendTheSessionAndSilenceEndsIt() {
        MemberIdentity member = group.startClassicGroup(null);
        group.log.advance(SESSION_MS - 1);
        group.classicHeartbeat(member);

        group.log.advance(SESSION_MS - 1);
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
        group.log.advance(SLACK_MS);
        assertThat(group.groupState()).isEqualTo(GroupState.EMPTY);
    }

    @Test
    void aMemberThatMustLearnItsIdFirstJoinsOnlyWithIt() {
        JoinResult told = group.join("", null, true, "range").value();

        assertThat(told.isAdmitted()).isFalse();
        assertThat(group.describe().members()).isEmpty();
        assertThat(group.join(told.memberId()).value().generation()).isEqualTo(1);
    }

    @Test
    void aRestartedStaticMemberKeepsTheGenerationAndFencesItsOldId() {
        MemberIdentity old = group.startClassicGroup("i");

        JoinResult restarted = group.join("", "i", false, "range").value();

        assertThat(restarted.generation()).isEqualTo(old.generation());
        assertThat(restarted.skipAssignment()).isTrue();
        assertThat(group.classicHeartbeat(old)).isEqualTo(ErrorCode.FENCED_INSTANCE_ID);
    }

    @Test
    void aMemberWithoutACommonProtocolIsRefused() {
        group.startClassicGroup(null);

        assertThat(group.join("", null, false, "sticky").error()).isEqualTo(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
    }

    @Test
    void aStableGroupSurvivesFailoverWithoutARebalance() {
        MemberIdentity member = group.startClassicGroup(null);
        GroupDescription before = group.describe();

        group.failOver();

        assertThat(group.describe()).isEqualTo(before);
        assertThat(group.classicHeartbeat(member)).isEqualTo(ErrorCode.NONE);
    }
}
