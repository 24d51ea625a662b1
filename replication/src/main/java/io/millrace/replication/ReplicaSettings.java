package io.millrace.replication;

import io.millrace.replication.tiering.TieringSettings;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.LogSettings;

/**
 * What a topic's configs mean for its replicas.
 *
 * @param flushMessages how many records may be unflushed before a flush starts
 * @param flushMs how long a record may be unflushed before a flush starts
 */
public record ReplicaSettings(
        LogSettings log, CleanupPolicy cleanup, TieringSettings tiering, long flushMessages, long flushMs) {
    boolean syncsBeforeAcknowledging() {
        return flushMessages == 1;
    }
}
