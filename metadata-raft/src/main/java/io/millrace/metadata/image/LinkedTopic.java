package io.millrace.metadata.image;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.UUID;

/**
 * A topic that a link copies, or has copied. The entry lasts as long as the topic.
 *
 * @param attempt while writes are held, the image version at which that began; otherwise 0
 * @param promotionEpoch the first leader epoch after the latest promotion, be it here or, for a reversed link, at the
 *     source. It is above every epoch that the former owner had. 0 if there has been none
 */
public record LinkedTopic(
        UUID topicId, long linkId, UUID sourceTopicId, State state, long attempt, int promotionEpoch) {
    public enum State {
        /** The source owns the log, and writes are passed to it. */
        COPYING,
        /** The topic was here before the link. Writes are held until it is known whether the topic is empty. */
        REPLACING,
        /** Writes are held while the copy catches up. */
        PROMOTING,
        PROMOTED
    }

    /** Whether the log takes batches from the source, and no others. */
    public boolean isCopy() {
        return state == State.COPYING || state == State.PROMOTING;
    }

    public boolean holdsWrites() {
        return state == State.REPLACING || state == State.PROMOTING;
    }

    public LinkedTopic in(State newState, long newAttempt) {
        return new LinkedTopic(topicId, linkId, sourceTopicId, newState, newAttempt, promotionEpoch);
    }

    /** Whether a topic config stays this cluster's own: it concerns its brokers or its object store. */
    public static boolean isLocalConfig(String key) {
        return key.endsWith(".throttled.replicas") || key.startsWith("remote.") || key.startsWith("local.retention.");
    }

    /** For a change that only the source can make. */
    public static <T> Outcome<T> refusal(String topic, String change) {
        return Outcome.refused(
                ErrorCode.POLICY_VIOLATION,
                "Topic '" + topic + "' is copied by a link. " + change
                        + " at the source, or wait for: millrace link promote");
    }
}
