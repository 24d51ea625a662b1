package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.LinkRecord;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.AddPartitions;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.metadata.proto.CreateTopic;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Keeps a link's topics like those of its source. Copied batches keep the source's leader epochs, so a partition's own
 * leader epoch stays above them: clients expect that, and a promoted log's epochs must not fall.
 */
final class LinkedTopicDecisions {
    /** Room for elections at the source, since each raise interrupts the partition's leader. */
    private static final int EPOCH_MARGIN = 100;

    private LinkedTopicDecisions() {}

    /** Creates the topic, or brings its partitions and configs up to date. */
    static Outcome<Done> copy(MetadataDraft draft, ClusterLink link, ChangeLink.CopyTopic request) {
        String name = request.getDefinition().getTopic().getName();
        UUID sourceId = MetadataProtos.uuid(request.getSourceTopicId());
        Topic topic = draft.image().topic(name);
        if (link.promotedTopics().contains(name)) {
            return Done.OK;
        }
        if (topic == null) {
            return create(draft, link, request);
        }
        LinkedTopic linked = draft.image().links().topic(topic.id());
        if (linked == null
                || linked.linkId() != link.id()
                || !linked.sourceTopicId().equals(sourceId)) {
            return exists(name);
        }
        if (linked.isCopy()) {
            return update(draft, topic, request);
        }
        if (!request.hasReplaces() || !PromotionDecisions.isUnchanged(draft.image(), request.getReplaces())) {
            return exists(name);
        }
        // A new topic id, since a replica that is offline may hold records that never committed.
        return draft.atomically(trial -> {
            trial.add(new MetadataRecord.TopicDeleted(topic.id()));
            return create(trial, link, request);
        });
    }

    /** Makes a topic of this cluster a copy of the one that was promoted from it. */
    static Outcome<Done> reverse(MetadataDraft draft, ClusterLink link, ChangeLink.ReversedTopic request) {
        Topic topic = draft.image().topic(request.getName());
        if (topic == null) {
            return Done.OK; // It is copied like any other topic.
        }
        if (!topic.id().equals(MetadataProtos.uuid(request.getTopicId()))
                || draft.image().links().awaitsPromotion(topic.id())) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Topic '" + topic.name() + "' here is not the one that the other cluster has copied.");
        }
        if (PromotionDecisions.highestEpoch(topic) >= request.getPromotionEpoch()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Both clusters have used leader epoch " + request.getPromotionEpoch() + " for topic '"
                            + topic.name()
                            + "', so their records cannot be told apart. Delete it here, and it is copied anew.");
        }
        draft.add(new LinkRecord.TopicLinked(new LinkedTopic(
                topic.id(),
                link.id(),
                MetadataProtos.uuid(request.getSourceTopicId()),
                LinkedTopic.State.COPYING,
                0,
                request.getPromotionEpoch())));
        PromotionDecisions.beginEpoch(draft, topic, request.getPromotionEpoch() + EPOCH_MARGIN);
        return Done.OK;
    }

    /** Skips a partition that has left the epoch in which its leader asked. */
    static Outcome<Done> raiseEpochs(MetadataDraft draft, ChangeLink.RaiseEpochs request) {
        for (ChangeLink.RaiseEpochs.Item item : request.getItemsList()) {
            var id = new PartitionId(MetadataProtos.uuid(item.getTopicId()), item.getPartition());
            Partition partition = draft.image().partition(id);
            if (partition != null
                    && partition.leaderEpoch() == item.getLeaderEpoch()
                    && draft.image().links().isCopy(id.topicId())) {
                draft.put(
                        id,
                        partition.inLeaderEpoch(
                                Math.max(partition.leaderEpoch() + 1, item.getSourceEpoch() + EPOCH_MARGIN)));
            }
        }
        return Done.OK;
    }

    private static Outcome<Done> create(MetadataDraft draft, ClusterLink link, ChangeLink.CopyTopic request) {
        return TopicDecisions.create(draft, request.getDefinition()).map(created -> {
            UUID id = MetadataProtos.uuid(created.getId());
            draft.add(new LinkRecord.TopicLinked(new LinkedTopic(
                    id, link.id(), MetadataProtos.uuid(request.getSourceTopicId()), LinkedTopic.State.COPYING, 0, 0)));
            PromotionDecisions.beginEpoch(
                    draft, requireNonNull(draft.image().topic(id)), request.getSourceEpoch() + EPOCH_MARGIN);
            return Done.DONE;
        });
    }

    private static Outcome<Done> update(MetadataDraft draft, Topic topic, ChangeLink.CopyTopic request) {
        CreateTopic wanted = request.getDefinition();
        var configs = new HashMap<>(wanted.getTopic().getConfigsMap());
        configs.keySet().removeIf(LinkedTopic::isLocalConfig);
        topic.configs().entrySet().stream()
                .filter(own -> LinkedTopic.isLocalConfig(own.getKey()))
                .forEach(own -> configs.put(own.getKey(), own.getValue()));
        Outcome<?> configured = ConfigDecisions.set(draft, ConfigResource.topic(topic.name()), Map.copyOf(configs));
        Outcome<?> grown = wanted.getPartitions() <= topic.partitionCount()
                ? Done.OK
                : TopicDecisions.grow(
                        draft,
                        requireNonNull(draft.image().topic(topic.id())),
                        AddPartitions.newBuilder()
                                .setTotal(wanted.getPartitions())
                                .build(),
                        request.getSourceEpoch() + EPOCH_MARGIN);
        return grown.and(configured).and(Done.OK);
    }

    private static Outcome<Done> exists(String name) {
        return Outcome.refused(ErrorCode.TOPIC_ALREADY_EXISTS, "Another topic '" + name + "' exists here.");
    }
}
