package io.millrace.core.groups.classic;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.GroupType;
import io.millrace.core.groups.common.MemberIdentity;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The classic group type, and the entry points of its requests on the coordinator's shard. */
public final class ClassicGroups {
    public static final GroupType TYPE = new GroupType("classic", List.of(ClassicRecords.GROUP));

    private ClassicGroups() {}

    /** JoinGroup. A member without an id creates the group. */
    public static void join(GroupTable groups, String id, JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        Outcome<ClassicGroupProtocol> group = find(groups, id);
        if (!group.isOk() && request.memberId().isEmpty()) {
            group = groups.isVacant(id)
                    ? groups.checkRoom(id, request.heapBytes()).map(fits -> create(groups, id))
                    : Outcome.refused(
                            ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
                            "The group is of a type that has no classic members.");
        }
        if (group.isOk()) {
            group.value().join(request, answer);
        } else {
            answer.accept(group.refusal());
        }
    }

    /** SyncGroup. */
    public static void sync(GroupTable groups, String id, SyncRequest request, Consumer<Outcome<SyncResult>> answer) {
        Outcome<ClassicGroupProtocol> group = find(groups, id);
        if (group.isOk()) {
            group.value().sync(request, answer);
        } else {
            answer.accept(group.refusal());
        }
    }

    /** Heartbeat. */
    public static Outcome<Done> heartbeat(GroupTable groups, String id, MemberIdentity member) {
        return find(groups, id).flatMap(group -> group.heartbeat(member));
    }

    /** LeaveGroup. Returns an error code for each member. */
    public static List<ErrorCode> leave(GroupTable groups, String id, List<MemberIdentity> members) {
        Outcome<ClassicGroupProtocol> group = find(groups, id);
        return group.isOk() ? group.value().leave(members) : Collections.nCopies(members.size(), group.error());
    }

    /** Empty unless the id belongs to a classic group. */
    public static Optional<ClassicGroupSnapshot> snapshot(GroupTable groups, String id) {
        return groups.get(id, ClassicGroup.class).map(ClassicGroup::snapshot);
    }

    /** Replaces the group that has this id with a classic group of these members, and starts a rebalance. */
    public static ClassicGroupProtocol downgrade(GroupTable groups, String id, ClassicGroupSnapshot snapshot) {
        ClassicGroup group = create(groups, id);
        group.downgradeFrom(snapshot);
        return group;
    }

    private static ClassicGroup create(GroupTable groups, String id) {
        return groups.create(id, new ClassicGroup(id, groups.log(), groups.config()));
    }

    private static Outcome<ClassicGroupProtocol> find(GroupTable groups, String id) {
        return groups.get(id, ClassicMemberHost.class)
                .map(ClassicMemberHost::classicProtocol)
                .orElseGet(Group::unknownMember);
    }
}
