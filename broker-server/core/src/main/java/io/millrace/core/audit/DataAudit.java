package io.millrace.core.audit;

import io.millrace.core.logging.RequestSource;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** The lines for changes of records, offsets, groups and transactions, which Kafka and gRPC requests reach by different paths. */
public final class DataAudit {
    private DataAudit() {}

    /** An offset of -1 stands for the high watermark. */
    public static AuditEvent deleteRecords(RequestSource source, String topic, int partition, long beforeOffset) {
        return new AuditEvent(source, "DeleteRecords", "partition", topic + "-" + partition)
                .with(line -> line.add("before_offset", beforeOffset));
    }

    public static AuditEvent abortTransaction(RequestSource source, String topic, int partition) {
        return new AuditEvent(source, "AbortTransaction", "partition", topic + "-" + partition);
    }

    /** For a commit that names no member and no transaction. */
    public static AuditEvent alterOffsets(RequestSource source, String groupId) {
        return new AuditEvent(source, "AlterOffsets", "group", groupId).asCommit();
    }

    public static AuditEvent deleteOffsets(RequestSource source, String groupId) {
        return new AuditEvent(source, "DeleteOffsets", "group", groupId);
    }

    public static AuditEvent alterShareOffsets(
            RequestSource source, String groupId, Map<TopicPartition, Long> offsets) {
        return alterOffsets(source, groupId)
                .with(line -> line.add("count", offsets.size())
                        .addList(
                                "partitions",
                                List.copyOf(offsets.entrySet()),
                                (each, item) -> item.add(
                                                "partition", each.getKey().toString())
                                        .add("offset", each.getValue())));
    }

    public static AuditEvent deleteShareOffsets(RequestSource source, String groupId, Collection<String> topics) {
        return deleteOffsets(source, groupId)
                .with(line -> line.add("count", topics.size())
                        .addList("topics", List.copyOf(topics), (name, item) -> item.add("topic", name)));
    }

    public static AuditEvent deleteGroup(RequestSource source, String groupId) {
        return new AuditEvent(source, "DeleteGroup", "group", groupId);
    }
}
