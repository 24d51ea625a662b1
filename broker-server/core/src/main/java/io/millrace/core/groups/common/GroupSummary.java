package io.millrace.core.groups.common;

/**
 * A group as ListGroups shows it.
 *
 * @param protocolType what the members use the group for, such as "consumer" or "connect"; empty if the group has only
 *     ever had offsets
 */
public record GroupSummary(String id, GroupType type, String protocolType, GroupState state) {
    public static final String CONSUMER_PROTOCOL_TYPE = "consumer";
}
