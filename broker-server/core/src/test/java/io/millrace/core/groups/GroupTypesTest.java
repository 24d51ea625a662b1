package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.GROUP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.InMemoryCoordinatorLog;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.GroupType;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroups;
import io.millrace.core.groups.offsets.OffsetRecords;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GroupTypesTest {
    private static final short KEY_TYPE = 2000;
    private static final GroupType THIRD = typeWithKey(KEY_TYPE);

    /** Always has members. */
    private record ThirdGroup(String id) implements Group {
        @Override
        public void onLoaded() {}

        @Override
        public boolean isEmpty() {
            return false;
        }

        @Override
        public long emptySinceMs() {
            return 0;
        }

        @Override
        public Optional<Set<String>> subscribedTopics() {
            return Optional.empty();
        }

        @Override
        public Outcome<Done> checkCommit(
                MemberIdentity committer, boolean inTransaction, Collection<PartitionId> partitions) {
            return Group.unknownMember();
        }

        @Override
        public GroupSummary summary() {
            return new GroupSummary(id, THIRD, "", GroupState.STABLE);
        }

        @Override
        public GroupDescription describe() {
            return new ClassicGroupDescription(summary(), "", List.of());
        }

        @Override
        public List<CoordinatorRecord> close() {
            return List.of();
        }
    }

    @Test
    void aRegisteredTypeIsLoadedAndListedAndNoOtherTypeTakesItsId() {
        var group = new GroupFixture(
                logWithThirdGroup(), new GroupTypes(List.of(ClassicGroups.TYPE, ConsumerGroups.TYPE, THIRD)));

        assertThat(group.join("").error()).isEqualTo(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
        assertThat(group.heartbeat("a", 0, Set.of()).error()).isEqualTo(ErrorCode.GROUP_ID_NOT_FOUND);
        assertThat(group.state.list()).extracting(GroupSummary::type).containsExactly(THIRD);
    }

    @Test
    void aRecordOfAnUnregisteredTypeStopsTheLoad() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new GroupFixture(logWithThirdGroup(), GroupTypes.REGISTERED))
                .withMessageContaining("key type 2000");
    }

    @Test
    void aKeyTypeCannotHaveTwoMeanings() {
        for (short taken : new short[] {OffsetRecords.KEY_TYPE, CoordinatorRecord.PROBE_KEY_TYPE, KEY_TYPE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> new GroupTypes(List.of(THIRD, typeWithKey(taken))))
                    .withMessageContaining("Key type " + taken);
        }
    }

    private static GroupType typeWithKey(short keyType) {
        return new GroupType(
                "third",
                List.of(new GroupRecordType(
                        keyType,
                        (groups, id, restOfKey, value) -> groups.replay(id, new ThirdGroup(id)),
                        (id, restOfKey) -> new Data(),
                        value -> new Data())));
    }

    private static InMemoryCoordinatorLog logWithThirdGroup() {
        var log = new InMemoryCoordinatorLog();
        log.write(
                GROUP,
                Stream.of(new CoordinatorRecord(
                        GroupRecordType.startKey(KEY_TYPE, GROUP).toArray(), new byte[2])));
        return log;
    }
}
