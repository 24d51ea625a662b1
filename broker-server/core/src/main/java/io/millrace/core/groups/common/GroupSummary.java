package io.millrace.core.groups.common;

/**
 * A group in a list.
 *
 * @param protocolType what its members use it for; empty if it has only ever had offsets
 */
public record GroupSummary(String id, boolean isClassic, String protocolType, GroupState state) {
    public static final String CONSUMER_PROTOCOL_TYPE = "consumer";

    public static GroupSummary ofSimpleGroup(String id) {
        return new GroupSummary(id, true, "", GroupState.EMPTY);
    }
}
