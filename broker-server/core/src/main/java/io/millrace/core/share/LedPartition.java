package io.millrace.core.share;

import io.millrace.common.Text;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Leader;
import io.millrace.runtime.Loop;
import io.millrace.storage.ReadableLog;

/** A partition that this broker leads in one epoch, as one share group reads it. Use it only on the partition's shard. */
record LedPartition(String groupId, LeaderHandle handle) {

    PartitionId id() {
        return handle.id();
    }

    Leader leader() {
        return handle.leader();
    }

    Loop loop() {
        return handle.shard().loop();
    }

    long nowMs() {
        return loop().nowMs();
    }

    ClusterImage image() {
        return handle.shard().image();
    }

    /** -1 if the log does not have that record. */
    int epochBefore(long offset) {
        ReadableLog log = leader().log();
        return offset > log.startOffset() && offset <= log.endOffset() ? log.epochAt(offset - 1) : -1;
    }

    @Override
    public String toString() {
        return handle.name() + " for share group " + Text.quote(groupId);
    }
}
