package io.millrace.storage;

/** What a log starts out with. */
record LogContents(
        Segments segments, LogState state, long startOffset, long flushedOffset, CompactionHistory compactions) {
    static LogContents empty() {
        return new LogContents(new Segments(), new LogState(0), 0, 0, CompactionHistory.NONE);
    }
}
