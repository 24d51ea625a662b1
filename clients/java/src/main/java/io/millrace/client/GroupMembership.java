package io.millrace.client;

/**
 * A consumer's identity in its group, like Kafka's ConsumerGroupMetadata. A commit with it is refused once the
 * partitions have been assigned to another member.
 *
 * @param memberId empty for a consumer that assigns itself its partitions
 * @param instanceId empty unless the member is static
 */
public record GroupMembership(String groupId, String memberId, String instanceId, int epoch) {}
