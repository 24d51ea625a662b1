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

/** The members of a group. Its offsets are kept apart, since they outlast members and protocols. */
public interface Group {
    /** For all that the members of one group say about themselves, and again for a classic group's assignments. */
    int MAX_METADATA_BYTES = 16 << 20;

    /** Starts the time-outs of members that were loaded. */
    void onLoaded();

    boolean isEmpty();

    long emptySinceMs();

    /** What the members read. Nothing if the group cannot tell, because they are no consumers. */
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

    /** Ends the group, and gives what erases its records. */
    List<CoordinatorRecord> close();

    /** For a group that exists. */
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
