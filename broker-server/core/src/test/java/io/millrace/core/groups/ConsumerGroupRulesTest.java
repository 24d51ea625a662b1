package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.REBALANCE_MS;
import static io.millrace.core.groups.GroupFixture.SLACK_MS;
import static io.millrace.core.groups.GroupFixture.identity;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.coordinator.InMemoryCoordinatorLog;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroups;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ConsumerGroupRulesTest {
    private final GroupFixture group = new GroupFixture();
    private final List<PartitionId> all = group.partitions;

    @Test
    void aPartitionMovesOnlyAfterItsOwnerHasRevokedIt() {
        group.heartbeat("a", 0, Set.of());
        assertThat(group.heartbeat("b", 0, Set.of()).value().assignment()).isEmpty();

        HeartbeatResult revoking = group.heartbeat("a", 1, all).value();
        assertThat(revoking.epoch()).isEqualTo(1);
        assertThat(revoking.assignment()).hasSize(2);
        assertThat(group.heartbeat("b", 2, Set.of()).value().assignment()).isEmpty();

        assertThat(group.heartbeat("a", 1, revoking.assignment()).value().epoch())
                .isEqualTo(2);
        assertThat(group.heartbeat("b", 2, Set.of()).value().assignment())
                .hasSize(2)
                .doesNotContainAnyElementsOf(revoking.assignment());
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
    }

    @Test
    void aMemberThatDoesNotRevokeInTimeIsRemoved() {
        group.heartbeat("a", 0, Set.of());
        group.heartbeat("b", 0, Set.of());
        group.heartbeat("a", 1, all);

        group.log.advance(REBALANCE_MS + SLACK_MS);

        assertThat(group.heartbeat("a", 1, all).error()).isEqualTo(ErrorCode.UNKNOWN_MEMBER_ID);
        assertThat(group.heartbeat("b", 2, Set.of()).value().assignment()).hasSameElementsAs(all);
    }

    @Test
    void thePreviousEpochIsAcceptedAndAnyOtherIsFenced() {
        group.heartbeat("a", 0, Set.of());
        group.log.growTopic("t", 5);
        group.state.onTopicsChanged(false);
        assertThat(group.heartbeat("a", 1, all).value().epoch()).isEqualTo(2);

        assertThat(group.heartbeat("a", 1, all).value().assignment()).hasSize(5);
        assertThat(group.heartbeat("a", 3, all).error()).isEqualTo(ErrorCode.FENCED_MEMBER_EPOCH);
    }

    @Test
    void aStaticMemberHandsItsPartitionsToItsSuccessorOnlyOnceItHasLeft() {
        group.heartbeat(new MemberIdentity("old", "i", 0), Set.of());
        var successor = new MemberIdentity("new", "i", 0);
        assertThat(group.heartbeat(successor, Set.of()).error()).isEqualTo(ErrorCode.UNRELEASED_INSTANCE_ID);

        group.heartbeat(new MemberIdentity("old", "i", ConsumerHeartbeat.STATIC_LEAVING), all);

        assertThat(group.heartbeat(successor, Set.of()).value())
                .extracting(HeartbeatResult::epoch, HeartbeatResult::assignment)
                .containsExactly(1, Set.copyOf(all));
    }

    @Test
    void aClassicGroupIsUpgradedWithItsMembersAndDowngradedWhenOnlyTheyRemain() {
        MemberIdentity classic = group.startClassicGroup(null);

        assertThat(group.heartbeat("a", 0, Set.of()).value().assignment()).isEmpty();
        assertThat(group.describe().summary().type()).isEqualTo(ConsumerGroups.TYPE);
        assertThat(group.classicHeartbeat(classic)).isEqualTo(ErrorCode.REBALANCE_IN_PROGRESS);

        group.heartbeat("a", ConsumerHeartbeat.LEAVING, Set.of());
        group.classicHeartbeat(identity(group.join(classic.memberId()).value()));
        group.log.compact();
        group.failOver();
        assertThat(group.describe().summary().type()).isEqualTo(ClassicGroups.TYPE);
        assertThat(group.describe().members()).hasSize(1);
    }

    @Test
    void recordsThatGiveAPartitionToTwoMembersAreRepairedOnLoad() {
        group.heartbeat("a", 0, Set.of());
        group.heartbeat("a", ConsumerHeartbeat.LEAVING, Set.of());
        int epoch = group.heartbeat("b", 0, Set.of()).value().epoch();

        group.log.lose(record -> record.value() == null);
        group.failOver();

        assertThat(group.heartbeat("b", epoch, all).value().assignment()).isEmpty();
        assertThat(group.heartbeat("b", ConsumerHeartbeat.LEAVING, Set.of()).isOk())
                .isTrue();
    }

    @Test
    void aFullCoordinatorRefusesANewGroup() {
        var full = new GroupFixture(new InMemoryCoordinatorLog(0, 100), GroupTypes.REGISTERED);

        assertThat(full.heartbeat("a", 0, Set.of()).error()).isEqualTo(ErrorCode.GROUP_MAX_SIZE_REACHED);
        assertThat(full.log.usedBytes()).isZero();
    }

    @Test
    void aPatternThatTheReleaseBeforeCannotMatchWaitsForTheUpgradeToBeFinalized() {
        var join = new ConsumerHeartbeat(
                new MemberIdentity("a", null, 0),
                new ClientInfo("client", "host"),
                null,
                1000,
                null,
                "[a-z0-9._-]{1,249}",
                null,
                Set.of(),
                null);

        assertThat(group.heartbeat(join).error()).isEqualTo(ErrorCode.INVALID_REGULAR_EXPRESSION);
        assertThat(group.heartbeat(join).message()).contains("millrace upgrade finalize");
        group.log.finalizeUpgrade();
        assertThat(group.heartbeat(join).value().assignment()).hasSameElementsAs(group.partitions);
    }
}
