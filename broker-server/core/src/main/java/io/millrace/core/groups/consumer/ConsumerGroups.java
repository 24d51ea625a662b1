package io.millrace.core.groups.consumer;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.classic.ClassicGroupSnapshot;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.GroupType;
import java.util.List;
import java.util.Optional;

/** The consumer group type (KIP-848), and the entry point of its one request on the coordinator's shard. */
public final class ConsumerGroups {
    public static final GroupType TYPE =
            new GroupType("consumer", List.of(ConsumerGroupRecords.GROUP, ConsumerGroupRecords.MEMBER));

    private ConsumerGroups() {}

    /** ConsumerGroupHeartbeat. The first member to join creates the group, or upgrades a classic one with its members. */
    public static Outcome<HeartbeatResult> heartbeat(GroupTable groups, String id, ConsumerHeartbeat heartbeat) {
        String pattern = heartbeat.pattern();
        Outcome<Done> allowed = pattern == null
                ? Done.OK
                : RegexLevel.check(pattern, groups.log().image().features());
        return allowed.flatMap(done -> groups.get(id, ConsumerGroup.class)
                        .map(Outcome::ok)
                        .orElseGet(() -> create(groups, id, heartbeat)))
                .flatMap(group -> group.heartbeat(heartbeat));
    }

    private static Outcome<ConsumerGroup> create(GroupTable groups, String id, ConsumerHeartbeat heartbeat) {
        if (heartbeat.epoch() != ConsumerHeartbeat.JOINING) {
            return Group.unknownMember(); // The client then joins again.
        }
        var group = new ConsumerGroup(id, groups);
        Optional<ClassicGroupSnapshot> classic = ClassicGroups.snapshot(groups, id);
        if (classic.isEmpty() && !groups.isVacant(id)) {
            return Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "The group is not a consumer group.");
        }
        if (classic.isPresent() && !group.classicMembers().upgradeFrom(classic.get())) {
            return Outcome.refused(
                    ErrorCode.GROUP_ID_NOT_FOUND,
                    "The classic group cannot be upgraded: its members use a custom assignment that the coordinator cannot take over.");
        }
        return groups.checkRoom(id, MemberMetadata.of(heartbeat).heapBytes()).map(fits -> groups.create(id, group));
    }
}
