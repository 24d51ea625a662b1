package io.millrace.grpc.services;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.common.Uuids;
import io.millrace.core.call.RefusedException;
import io.millrace.core.link.LinkAdmin;
import io.millrace.core.link.LinkPreview;
import io.millrace.core.link.LinkSpec;
import io.millrace.core.link.LinkStatus;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.LinkTopic;

/** Translates between the messages of LinkService and the core's types. */
final class LinkMessages {
    private LinkMessages() {}

    static LinkSpec specOf(LinkOptions options) {
        return new LinkSpec(
                options.hasSourceBootstrapServers() ? options.getSourceBootstrapServers() : null,
                options.hasSourceConfig() ? options.getSourceConfig().getPropertiesMap() : null,
                options.hasTopicPattern() ? options.getTopicPattern() : null,
                options.hasThrottle() ? options.getThrottle() : null,
                options.hasPaused() ? options.getPaused() : null,
                options.hasTruncate() ? options.getTruncate() : null);
    }

    /** The other cluster's source is this one, so the two ids change places. */
    static LinkAdmin.ReversedTopic reversed(LinkTopic topic) {
        RefusedException.require(
                topic.getState() == LinkTopic.State.STATE_PROMOTED
                        && topic.getPromotionEpoch() > 0
                        && topic.getPromotionEpoch() < Integer.MAX_VALUE / 2,
                "Topic " + Text.quote(topic.getName()) + " must be promoted before its link is reversed");
        try {
            return new LinkAdmin.ReversedTopic(
                    topic.getName(),
                    Uuids.parse(topic.getSourceTopicId()),
                    Uuids.parse(topic.getTopicId()),
                    topic.getPromotionEpoch());
        } catch (IllegalArgumentException e) {
            throw RefusedException.of(Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "Topic " + Text.quote(topic.getName()) + " has a malformed id."));
        }
    }

    static CreateLinkResponse previewed(LinkPreview preview) {
        var response = CreateLinkResponse.newBuilder()
                .setProblem(preview.problem())
                .setGroups(preview.groups())
                .setAcls(preview.acls())
                .addAllNotes(preview.notes());
        preview.topics()
                .forEach(topic -> response.addTopicsBuilder()
                        .setName(topic.name())
                        .setPartitions(topic.source().partitions().size())
                        .setReplicationFactor(topic.replicationFactor())
                        .putAllConfigs(topic.configs())
                        .addAllNotes(topic.notes())
                        .setProblem(topic.problem()));
        return response.build();
    }

    static LinkDescription described(LinkStatus link, boolean withPartitions) {
        return LinkDescription.newBuilder()
                .setName(link.name())
                .setSourceBootstrapServers(link.bootstrapServers())
                .setTopicPattern(link.topicPattern())
                .setThrottle(link.throttle())
                .setPaused(link.isPaused())
                .addAllProblems(link.problems())
                .setLagRecords(link.totals().lagRecords())
                .setLagMs(link.totals().lagMs())
                .setProblemCount(link.totals().problems())
                .addAllTopics(link.topics().stream()
                        .map(topic -> described(topic, withPartitions))
                        .toList())
                .build();
    }

    private static LinkTopic described(LinkStatus.TopicStatus topic, boolean withPartitions) {
        var described = LinkTopic.newBuilder()
                .setName(topic.name())
                .setState(LinkTopic.State.valueOf("STATE_" + topic.phase()))
                .setLagRecords(topic.lagRecords())
                .setLagMs(topic.lagMs())
                .setProblem(topic.problem())
                .setPartitionCount(topic.partitions().size());
        LinkedTopic linked = topic.linked();
        if (linked != null) {
            described
                    .setTopicId(Uuids.format(linked.topicId()))
                    .setSourceTopicId(Uuids.format(linked.sourceTopicId()))
                    .setPromotionEpoch(linked.promotionEpoch());
        }
        if (withPartitions) {
            topic.partitions()
                    .forEach(copy -> described
                            .addPartitionsBuilder()
                            .setPartition(copy.partition())
                            .setCopiedOffset(copy.copiedOffset())
                            .setSourceEndOffset(copy.sourceEndOffset())
                            .setLagMs(copy.lagMs())
                            .setProblem(copy.problem()));
        }
        return described.build();
    }
}
