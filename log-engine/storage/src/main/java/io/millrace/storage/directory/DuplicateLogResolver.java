package io.millrace.storage.directory;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;

/** Decides which copy counts when two log directories hold the same partition. */
final class DuplicateLogResolver {
    private DuplicateLogResolver() {}

    /** Returns the log directory whose copy counts, and removes the other copy or sets it aside. */
    static LogDirectory resolve(TopicPartition partition, LogDirectory first, LogDirectory second) throws IOException {
        PartitionDirectory one = first.partitionDirectoryOf(partition);
        PartitionDirectory other = second.partitionDirectoryOf(partition);
        boolean firstWins;
        if (one.supersedes() != other.supersedes()) {
            firstWins = one.supersedes();
        } else if (one.segmentOffsets().isEmpty() || other.segmentOffsets().isEmpty()) {
            // Deleting an empty log syncs nothing, so a power loss can bring it back beside its successor.
            firstWins = !one.segmentOffsets().isEmpty();
        } else {
            throw new IOException("Both " + one.path() + " and " + other.path() + " hold partition " + partition
                    + ": move one of them away");
        }
        (firstWins ? second : first).removeOrSetAside(partition);
        return firstWins ? first : second;
    }
}
