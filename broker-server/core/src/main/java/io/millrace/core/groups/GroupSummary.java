package io.millrace.core.groups;

/**
 * A group in a list.
 *
 * @param protocolType what its members use it for; empty if it has only ever had offsets
 */
public record GroupSummary(String id, boolean isClassic, String protocolType, GroupState state) {
    static final String CONSUMERS = "consumer";

    static GroupSummary ofOffsetsAlone(String id) {
        return new GroupSummary(id, true, "", GroupState.EMPTY);
    }
}
