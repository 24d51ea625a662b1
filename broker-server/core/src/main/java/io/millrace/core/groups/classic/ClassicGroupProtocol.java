package io.millrace.core.groups.classic;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.common.MemberIdentity;
import java.util.List;
import java.util.function.Consumer;

/**
 * The requests of the classic protocol. A classic group serves them, and so does a consumer group for its classic
 * members.
 */
public interface ClassicGroupProtocol {
    void join(JoinRequest request, Consumer<Outcome<JoinResult>> answer);

    void sync(SyncRequest request, Consumer<Outcome<SyncResult>> answer);

    Outcome<Done> heartbeat(MemberIdentity claimed);

    /** A static member may be named by its instance id alone. */
    List<ErrorCode> leave(List<MemberIdentity> identities);

    static <T> Outcome<T> rebalanceInProgress() {
        return Outcome.refused(ErrorCode.REBALANCE_IN_PROGRESS, "The group is rebalancing; join it again.");
    }

    static <T> Outcome<T> illegalGeneration(int actual) {
        return Outcome.refused(ErrorCode.ILLEGAL_GENERATION, "The current generation is " + actual + ".");
    }

    static <T> Outcome<T> noCommonProtocol() {
        return Outcome.refused(
                ErrorCode.INCONSISTENT_GROUP_PROTOCOL, "The other members support none of these protocols.");
    }
}
