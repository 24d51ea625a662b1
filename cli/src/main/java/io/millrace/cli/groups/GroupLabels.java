package io.millrace.cli.groups;

import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupState;
import java.util.List;

/** Kafka's words for a group's state and type. */
final class GroupLabels {
    /** A dead group is never listed, but runbooks may ask for one. */
    static final List<String> STATES =
            List.of("Stable", "Empty", "Assigning", "Reconciling", "PreparingRebalance", "CompletingRebalance", "Dead");

    static final List<String> SHARE_STATES = List.of("Stable", "Empty", "Dead");

    static final List<String> TYPES = List.of("Classic", "Consumer");

    private GroupLabels() {}

    static String stateOf(GroupListing group) {
        return switch (group.getState()) {
            case GROUP_STATE_EMPTY -> "Empty";
            case GROUP_STATE_STABLE -> "Stable";
            case GROUP_STATE_ASSIGNING -> "Assigning";
            case GROUP_STATE_RECONCILING -> "Reconciling";
            case GROUP_STATE_PREPARING_REBALANCE -> "PreparingRebalance";
            case GROUP_STATE_COMPLETING_REBALANCE -> "CompletingRebalance";
            case GROUP_STATE_UNSPECIFIED, UNRECOGNIZED -> "Unknown";
        };
    }

    static String typeOf(GroupListing group) {
        return group.getShare() ? "Share" : group.getClassic() ? "Classic" : "Consumer";
    }

    static boolean isEmpty(GroupListing group) {
        return group.getState() == GroupState.GROUP_STATE_EMPTY;
    }

    /** False for groups of another protocol type, such as Kafka Connect's workers. */
    static boolean isOfConsumers(GroupListing group) {
        return !group.getShare()
                && (group.getProtocolType().isEmpty() || group.getProtocolType().equals("consumer"));
    }
}
