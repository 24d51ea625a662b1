package io.millrace.metadata.image;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.pcollections.TreePSet;

/**
 * The restore that is under way, or that has finished and whose caller has yet to see that.
 *
 * @param id random
 * @param chosenTopics what the caller asked for, in order; empty for the whole cluster
 * @param producerIdShift is added to the producer ids of restored batches, which makes them ids that nobody here gets
 * @param topicIds of the topics that were created for it, under their names in the cut
 */
public record RestoreState(
        long id,
        String url,
        String sourceClusterId,
        long cutId,
        List<String> chosenTopics,
        long producerIdShift,
        Set<UUID> topicIds,
        boolean isDone) {
    public static final RestoreState NONE = new RestoreState(0, "", "", 0, List.of(), 0, TreePSet.empty(), false);

    /** Clients retry after this error. */
    public static <T> Outcome<T> refusal(String topic) {
        return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "Topic '" + topic + "' is being restored.");
    }

    public boolean exists() {
        return !url.isEmpty();
    }

    public boolean isRunning() {
        return exists() && !isDone;
    }

    /** Such a topic serves no client. */
    public boolean isRestoring(UUID topicId) {
        return isRunning() && topicIds.contains(topicId);
    }

    public RestoreState begun(long shift, Collection<UUID> createdIds) {
        return new RestoreState(id, url, sourceClusterId, cutId, chosenTopics, shift, TreePSet.from(createdIds), false);
    }

    public RestoreState done() {
        return new RestoreState(id, url, sourceClusterId, cutId, chosenTopics, producerIdShift, topicIds, true);
    }
}
