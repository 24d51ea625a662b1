package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkRecord;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.metadata.proto.HeldTopic;
import java.util.ArrayList;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Holds the writes to a link's topics, and then releases them or makes the topics this cluster's own. */
final class PromotionDecisions {
    /**
     * The source may go on electing leaders. While its epochs stay below those of the promoted topic, a reversed link can
     * tell by epoch where the two logs part.
     */
    private static final int PROMOTION_EPOCH_MARGIN = 10_000;

    private PromotionDecisions() {}

    /** A topic that is held already keeps its attempt. One that no link has is held to be replaced. */
    static Outcome<Done> hold(MetadataDraft draft, ClusterLink link, ChangeLink.Hold request) {
        for (ChangeLink.Hold.Item item : request.getItemsList()) {
            UUID id = MetadataProtos.uuid(item.getTopicId());
            LinkedTopic linked = draft.image().links().topic(id);
            long attempt = draft.image().version();
            if (linked != null && linked.linkId() == link.id()) {
                if (linked.state() == LinkedTopic.State.COPYING) {
                    draft.add(new LinkRecord.TopicLinked(linked.in(LinkedTopic.State.PROMOTING, attempt)));
                }
            } else if (linked == null && draft.image().topic(id) != null) {
                draft.add(new LinkRecord.TopicLinked(new LinkedTopic(
                        id,
                        link.id(),
                        MetadataProtos.uuid(item.getSourceTopicId()),
                        LinkedTopic.State.REPLACING,
                        attempt,
                        0)));
            }
        }
        return Done.OK;
    }

    static Outcome<Done> release(MetadataDraft draft, ChangeLink.HeldTopics request) {
        for (HeldTopic held : request.getTopicsList()) {
            LinkedTopic linked = heldIn(draft.image(), held);
            if (linked != null) {
                draft.add(
                        linked.isCopy()
                                ? new LinkRecord.TopicLinked(linked.in(LinkedTopic.State.COPYING, 0))
                                : new LinkRecord.TopicUnlinked(linked.topicId()));
            }
        }
        return Done.OK;
    }

    /** Promotes all the topics, or none. Unless it is forced, the leaders that have drained must still lead. */
    static Outcome<Done> promote(MetadataDraft draft, ClusterLink link, ChangeLink.Promote request) {
        ClusterImage image = draft.image();
        var copies = new ArrayList<LinkedTopic>();
        for (HeldTopic held : request.getTopicsList()) {
            LinkedTopic linked = image.links().topic(MetadataProtos.uuid(held.getTopicId()));
            if (linked != null && linked.isCopy() && linked.linkId() == link.id()) {
                if (!request.getForce() && !isUnchanged(image, held)) {
                    return Outcome.refused(
                            ErrorCode.FENCED_LEADER_EPOCH, "A leader has changed, or writes were held for too long.");
                }
                copies.add(linked);
            }
        }
        draft.add(new LinkRecord.LinkChanged(link.withPromoted(
                copies.stream().map(linked -> makeOwn(draft, linked).name()).toList())));
        return Done.OK;
    }

    static Topic makeOwn(MetadataDraft draft, LinkedTopic linked) {
        Topic topic = requireNonNull(draft.image().topic(linked.topicId()));
        int epoch = highestEpoch(topic) + PROMOTION_EPOCH_MARGIN;
        draft.add(new LinkRecord.TopicLinked(new LinkedTopic(
                topic.id(), linked.linkId(), linked.sourceTopicId(), LinkedTopic.State.PROMOTED, 0, epoch)));
        beginEpoch(draft, topic, epoch);
        return topic;
    }

    /** Whether the topic is still held in that attempt, under the same leaders. */
    static boolean isUnchanged(ClusterImage image, HeldTopic held) {
        LinkedTopic linked = heldIn(image, held);
        return linked != null
                && requireNonNull(image.topic(linked.topicId())).partitions().stream()
                        .map(Partition::leaderEpoch)
                        .toList()
                        .equals(held.getLeaderEpochsList());
    }

    static int highestEpoch(Topic topic) {
        return topic.partitions().stream()
                .mapToInt(Partition::leaderEpoch)
                .max()
                .orElse(0);
    }

    /** The epoch must be above all that the topic's partitions have. */
    static void beginEpoch(MetadataDraft draft, Topic topic, int epoch) {
        draft.addAll(IntStream.range(0, topic.partitionCount())
                .<MetadataRecord>mapToObj(index -> new MetadataRecord.PartitionChanged(
                        new PartitionId(topic.id(), index),
                        topic.partitions().get(index).inLeaderEpoch(epoch)))
                .toList());
    }

    private static @Nullable LinkedTopic heldIn(ClusterImage image, HeldTopic held) {
        LinkedTopic linked = image.links().topic(MetadataProtos.uuid(held.getTopicId()));
        return linked != null && linked.holdsWrites() && linked.attempt() == held.getAttempt() ? linked : null;
    }
}
