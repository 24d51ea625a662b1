package io.millrace.core.fetch;

import io.millrace.common.Outcome;

/**
 * What a shard says of one partition of a fetch.
 *
 * @param unreadBytes if the records have not been read yet, at least as many bytes as a read would give; otherwise 0
 * @param assumed where the shard takes the reader to be from now on
 */
record PartitionReport(FetchSlot slot, Outcome<FetchedRecords> result, int unreadBytes, FetchPosition assumed) {
    /** What counts towards {@code fetch.min.bytes}. Waiting cannot add to a partition that has more than it may send. */
    int countedBytes() {
        if (unreadBytes > 0 || !result.isOk()) {
            return unreadBytes;
        }
        int size = result.value().sizeInBytes();
        return result.value().isCutShort() ? Math.max(size, assumed.fullBytes()) : size;
    }

    void close() {
        if (result.isOk()) {
            result.value().close();
        }
    }
}
