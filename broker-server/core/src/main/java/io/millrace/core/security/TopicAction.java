package io.millrace.core.security;

import io.millrace.metadata.access.AclOperation;

/** What a client does with a topic, and the ACL operation on that topic which it needs. The rules are Kafka's. */
public enum TopicAction {
    /** Writes records, or adds a partition to a transaction. */
    PRODUCE(AclOperation.WRITE),
    /** Reads records. */
    FETCH(AclOperation.READ),
    /** Reads metadata, log offsets or committed offsets, or subscribes in the consumer protocol. */
    DESCRIBE(AclOperation.DESCRIBE),
    /** Commits or deletes a group's offsets. */
    CHANGE_OFFSETS(AclOperation.READ),
    DESCRIBE_PRODUCERS(AclOperation.READ),
    DELETE_RECORDS(AclOperation.DELETE),
    ADD_PARTITIONS(AclOperation.ALTER);

    private final AclOperation operation;

    TopicAction(AclOperation operation) {
        this.operation = operation;
    }

    AclOperation operation() {
        return operation;
    }
}
