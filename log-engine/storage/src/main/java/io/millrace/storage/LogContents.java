package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.Segments;

/** The state with which a {@link PartitionLog} is opened: recovered, or empty. */
public record LogContents(
        Segments segments,
        LogState state,
        long startOffset,
        long flushedOffset,
        CompactionHistory compactions,
        LogFlags flags) {
    public static LogContents empty(LogResources resources, PartitionDirectory directory) {
        return new LogContents(
                new Segments(),
                new LogState(resources.producerMemory(), 0),
                0,
                0,
                CompactionHistory.NONE,
                new LogFlags(directory));
    }
}
