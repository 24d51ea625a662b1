package io.millrace.metadata.image;

import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.proto.StoredLinkChange;
import java.util.UUID;

/** A change to the links to other clusters. */
public sealed interface LinkRecord extends MetadataRecord {
    LinkImage applyTo(LinkImage links);

    StoredLinkChange store();

    @Override
    default int requiredLevel() {
        return FeatureGate.LINKS.level();
    }

    @Override
    default void accept(Visitor visitor) {
        visitor.visit(this);
    }

    record LinkChanged(ClusterLink link) implements LinkRecord {
        @Override
        public LinkImage applyTo(LinkImage links) {
            return new LinkImage(links.byId().plus(link.id(), link), links.topics());
        }

        @Override
        public StoredLinkChange store() {
            return StoredLinkChange.newBuilder().setLink(LinkCodec.store(link)).build();
        }
    }

    record LinkRemoved(long id) implements LinkRecord {
        @Override
        public LinkImage applyTo(LinkImage links) {
            return new LinkImage(links.byId().minus(id), links.topics());
        }

        @Override
        public StoredLinkChange store() {
            return StoredLinkChange.newBuilder().setLinkRemoved(id).build();
        }
    }

    record TopicLinked(LinkedTopic topic) implements LinkRecord {
        @Override
        public LinkImage applyTo(LinkImage links) {
            return new LinkImage(links.byId(), links.topics().plus(topic.topicId(), topic));
        }

        @Override
        public StoredLinkChange store() {
            return StoredLinkChange.newBuilder()
                    .setTopic(LinkCodec.store(topic))
                    .build();
        }
    }

    record TopicUnlinked(UUID topicId) implements LinkRecord {
        @Override
        public LinkImage applyTo(LinkImage links) {
            return links.without(topicId);
        }

        @Override
        public StoredLinkChange store() {
            return StoredLinkChange.newBuilder()
                    .setTopicUnlinked(MetadataProtos.of(topicId))
                    .build();
        }
    }
}
