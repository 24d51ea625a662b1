package io.millrace.core.query;

import io.millrace.core.groups.share.ShareOffset;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import org.jspecify.annotations.Nullable;

/** How far a group is behind on one partition. */
public final class PartitionLag {
    private PartitionLag() {}

    /**
     * Null if it is not known: the leader has not answered, or there is no commit within the log, so that the consumer's
     * own {@code auto.offset.reset} decides where it reads. A share group's lag is its backlog.
     *
     * @param position the group's committed offset or start offset, if it has one
     */
    public static @Nullable Long of(@Nullable Place position, @Nullable Span span) {
        if (span == null) {
            return null;
        }
        if (position == null) {
            // Some clients never commit on a partition that they have read nothing from.
            return span.getStart() == span.getEnd() ? 0L : null;
        }
        if (position.hasFinishedCount()) {
            return ShareOffset.lag(position.getOffset(), position.getFinishedCount(), span.getStart(), span.getEnd());
        }
        return position.getOffset() > span.getEnd() ? null : span.getEnd() - position.getOffset();
    }
}
