package io.millrace.core.groups.offsets;

import io.millrace.storage.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A group's offset at a link's source.
 *
 * @param isActiveAtSource whether the group has just been seen to commit there
 */
public record CopiedOffset(TopicPartition name, OffsetCommit commit, boolean isActiveAtSource) {
    /**
     * What a client has committed here stays, or a group that has moved would be set back each time that it stops. The
     * exceptions are a commit from before the link, as when it was reversed, and a group that has gone back to the source.
     */
    boolean replaces(@Nullable CommittedOffset own, long linkCreatedMs) {
        if (own == null) {
            return true;
        }
        if (own.isCopied() || own.commitTimeMs() < linkCreatedMs) {
            return !commit.equals(new OffsetCommit(own.offset(), own.leaderEpoch(), own.metadata()));
        }
        return isActiveAtSource && commit.offset() > own.offset();
    }
}
