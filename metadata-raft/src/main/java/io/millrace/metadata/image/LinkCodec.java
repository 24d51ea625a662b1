package io.millrace.metadata.image;

import io.millrace.metadata.proto.StoredLink;
import io.millrace.metadata.proto.StoredLinkChange;
import io.millrace.metadata.proto.StoredLinkSettings;
import io.millrace.metadata.proto.StoredLinkedTopic;
import java.io.IOException;
import java.util.Map;
import org.pcollections.TreePSet;

/** Converts links to their protobuf form, and back. */
public final class LinkCodec {
    private LinkCodec() {}

    static LinkRecord load(StoredLinkChange stored) throws IOException {
        return switch (stored.getKindCase()) {
            case LINK -> new LinkRecord.LinkChanged(load(stored.getLink()));
            case LINK_REMOVED -> new LinkRecord.LinkRemoved(stored.getLinkRemoved());
            case TOPIC -> new LinkRecord.TopicLinked(load(stored.getTopic()));
            case TOPIC_UNLINKED -> new LinkRecord.TopicUnlinked(MetadataProtos.uuid(stored.getTopicUnlinked()));
            case KIND_NOT_SET -> throw new IOException("it has a change to a link that only a newer release knows");
        };
    }

    static StoredLink store(ClusterLink link) {
        return StoredLink.newBuilder()
                .setId(link.id())
                .setName(link.name())
                .setSettings(store(link.settings()))
                .setCreatedMs(link.createdMs())
                .setLegacyProducerIds(link.legacyProducerIds())
                .addAllPromotedTopics(link.promotedTopics())
                .addAllCopiedAcls(link.copiedAcls())
                .build();
    }

    private static ClusterLink load(StoredLink stored) {
        return new ClusterLink(
                stored.getId(),
                stored.getName(),
                load(stored.getSettings()),
                stored.getCreatedMs(),
                stored.getLegacyProducerIds(),
                TreePSet.from(stored.getPromotedTopicsList()),
                TreePSet.from(stored.getCopiedAclsList()));
    }

    public static StoredLinkSettings store(LinkSettings settings) {
        return StoredLinkSettings.newBuilder()
                .addAllBootstrapServers(settings.source().bootstrapServers().stream()
                        .map(MetadataProtos::of)
                        .toList())
                .putAllSourceConfig(settings.source().config())
                .setTopicPattern(settings.topicPattern())
                .setThrottle(settings.throttle())
                .setPaused(settings.isPaused())
                .setMayTruncate(settings.mayTruncate())
                .build();
    }

    public static LinkSettings load(StoredLinkSettings stored) {
        return new LinkSettings(
                new SourceAccess(
                        stored.getBootstrapServersList().stream()
                                .map(MetadataProtos::address)
                                .toList(),
                        Map.copyOf(stored.getSourceConfigMap())),
                stored.getTopicPattern(),
                stored.getThrottle(),
                stored.getPaused(),
                stored.getMayTruncate());
    }

    static StoredLinkedTopic store(LinkedTopic topic) {
        return StoredLinkedTopic.newBuilder()
                .setTopicId(MetadataProtos.of(topic.topicId()))
                .setLinkId(topic.linkId())
                .setSourceTopicId(MetadataProtos.of(topic.sourceTopicId()))
                .setState(StoredLinkedTopic.State.valueOf(topic.state().name()))
                .setAttempt(topic.attempt())
                .setPromotionEpoch(topic.promotionEpoch())
                .build();
    }

    private static LinkedTopic load(StoredLinkedTopic stored) {
        return new LinkedTopic(
                MetadataProtos.uuid(stored.getTopicId()),
                stored.getLinkId(),
                MetadataProtos.uuid(stored.getSourceTopicId()),
                LinkedTopic.State.valueOf(stored.getState().name()),
                stored.getAttempt(),
                stored.getPromotionEpoch());
    }
}
