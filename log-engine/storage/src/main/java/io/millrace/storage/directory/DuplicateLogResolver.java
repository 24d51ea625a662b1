package io.millrace.storage.directory;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;

/** Settles which of two directories holds a partition that has a folder in both. */
final class DuplicateLogResolver {
    private DuplicateLogResolver() {}

    /** Clears the other's folder away. */
    static LogDirectory resolve(TopicPartition partition, LogDirectory first, LogDirectory second) throws IOException {
        PartitionDirectory one = first.partitionDirectoryOf(partition);
        PartitionDirectory other = second.partitionDirectoryOf(partition);
        boolean firstWins;
        if (one.supersedes() != other.supersedes()) {
            firstWins = one.supersedes();
        } else if (one.segmentOffsets().isEmpty() || other.segmentOffsets().isEmpty()) {
            // Deleting an empty log syncs nothing, so a power cut can bring it back beside its successor.
            firstWins = !one.segmentOffsets().isEmpty();
        } else {
            throw new IOException("Both " + one.path() + " and " + other.path() + " hold partition " + partition
                    + ": move one of them away");
        }
        (firstWins ? second : first).removeOrSetAside(partition);
        return firstWins ? first : second;
    }
}
