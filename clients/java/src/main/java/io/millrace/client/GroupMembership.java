package io.millrace.client;

/**
 * Who a consumer is in its group just now. A commit that names it is refused once the partitions have gone to another.
 *
 * @param memberId empty for a consumer that assigns itself its partitions
 * @param instanceId empty unless the member is static
 */
public record GroupMembership(String groupId, String memberId, String instanceId, int epoch) {}
