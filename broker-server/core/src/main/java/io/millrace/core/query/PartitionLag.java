package io.millrace.core.query;

import io.millrace.core.survey.proto.Span;
import org.jspecify.annotations.Nullable;

/** How far a group is behind on one partition. */
public final class PartitionLag {
    private PartitionLag() {}

    /**
     * Null if it is not known: the leader has not answered, or there is no commit within the log, so that the consumer's
     * own {@code auto.offset.reset} decides where it reads.
     */
    public static @Nullable Long of(@Nullable Long committed, @Nullable Span span) {
        if (span == null) {
            return null;
        }
        if (committed == null) {
            // Some clients never commit on a partition that they have read nothing from.
            return span.getStart() == span.getEnd() ? 0L : null;
        }
        return committed > span.getEnd() ? null : span.getEnd() - committed;
    }
}
