package io.millrace.storage;

/** What a log starts out with. */
record LogContents(
        Segments segments,
        LogState state,
        long startOffset,
        long flushedOffset,
        CompactionHistory compactions,
        LogFlags flags) {
    static LogContents empty(Resources resources, PartitionFolder folder) {
        return new LogContents(
                new Segments(),
                new LogState(resources.producerMemory(), 0),
                0,
                0,
                CompactionHistory.NONE,
                new LogFlags(folder));
    }
}
