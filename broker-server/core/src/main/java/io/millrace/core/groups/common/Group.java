package io.millrace.core.groups.common;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A group's membership, of any {@link GroupType}. Offsets are kept apart, since they outlast members and changes of
 * type.
 */
public interface Group {
    /** Bounds the metadata of all members of one group, and separately a classic group's assignments. */
    int MAX_METADATA_BYTES = 16 << 20;

    /** Called once the partition is loaded. Starts the members' session timers. */
    void onLoaded();

    boolean isEmpty();

    long emptySinceMs();

    /** Whether it keeps offsets in records of its own. Such a group does not expire, and no other type takes its id. */
    default boolean hasOwnOffsets() {
        return false;
    }

    /** The topics that the members subscribe to. Empty if that is unknown, as when the members are not consumers. */
    Optional<Set<String>> subscribedTopics();

    Outcome<Done> checkCommit(MemberIdentity committer, boolean inTransaction, Collection<PartitionId> partitions);

    /** Whether the member may fetch the group's offsets. */
    default Outcome<Done> checkFetch(MemberIdentity reader) {
        return Done.OK;
    }

    /** Topics were created, grown or deleted, or ACLs changed. */
    default void onTopicsChanged() {}

    GroupSummary summary();

    GroupDescription describe();

    /** Cancels the group's timers and frees its memory. Returns the tombstones for its records. */
    List<CoordinatorRecord> close();

    /** Whether the coordinator's memory has room for an existing group to grow. */
    static Outcome<Done> checkGrowth(CoordinatorLog log, long moreBytes) {
        return log.memory().checkGrowth(moreBytes, true, ErrorCode.GROUP_MAX_SIZE_REACHED);
    }

    static <T> Outcome<T> notFound() {
        return Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "There is no such group.");
    }

    static <T> Outcome<T> unknownMember() {
        return Outcome.refused(ErrorCode.UNKNOWN_MEMBER_ID, "The caller is not a member of the group.");
    }

    static <T> Outcome<T> fencedInstance() {
        return Outcome.refused(ErrorCode.FENCED_INSTANCE_ID, "Another member has taken this instance id.");
    }

    static <T> Outcome<T> full(int maxMembers) {
        return Outcome.refused(
                ErrorCode.GROUP_MAX_SIZE_REACHED,
                "A group has room for " + maxMembers + " members, with " + MAX_METADATA_BYTES + " bytes of metadata.");
    }
}
