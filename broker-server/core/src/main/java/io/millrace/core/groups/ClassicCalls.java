package io.millrace.core.groups;

import io.millrace.core.coordinator.Done;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.function.Consumer;

/** The calls of the classic protocol, as either kind of group serves them. */
interface ClassicCalls {
    void join(JoinRequest request, Consumer<Outcome<Joined>> answer);

    void sync(SyncRequest request, Consumer<Outcome<Synced>> answer);

    Outcome<Done> heartbeat(Membership claimed);

    /** A static member may be named by its instance id alone. */
    List<ErrorCode> leave(List<Membership> leavers);

    static <T> Outcome<T> rebalancing() {
        return Outcome.refused(ErrorCode.REBALANCE_IN_PROGRESS, "The group is rebalancing; join it again.");
    }

    static <T> Outcome<T> otherGeneration(int actual) {
        return Outcome.refused(ErrorCode.ILLEGAL_GENERATION, "The generation is " + actual + " by now.");
    }

    static <T> Outcome<T> noCommonProtocol() {
        return Outcome.refused(
                ErrorCode.INCONSISTENT_GROUP_PROTOCOL, "The other members speak none of these protocols.");
    }
}
