package io.millrace.metadata.image;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** The part of the metadata that describes links to other clusters. */
public record LinkImage(TreePMap<Long, ClusterLink> byId, TreePMap<UUID, LinkedTopic> topics) {
    static final LinkImage EMPTY = new LinkImage(TreePMap.empty(), TreePMap.empty());

    /** In order of name. */
    public List<ClusterLink> all() {
        return byId.values().stream()
                .sorted(Comparator.comparing(ClusterLink::name))
                .toList();
    }

    public Outcome<ClusterLink> named(String name) {
        return byId.values().stream()
                .filter(link -> link.name().equals(name))
                .findAny()
                .map(Outcome::ok)
                .orElseGet(() ->
                        Outcome.refused(ErrorCode.RESOURCE_NOT_FOUND, "There is no link " + Text.quote(name) + "."));
    }

    public Outcome<ClusterLink> withId(long id) {
        ClusterLink link = byId.get(id);
        return link == null
                ? Outcome.refused(ErrorCode.RESOURCE_NOT_FOUND, "The link has been deleted.")
                : Outcome.ok(link);
    }

    public List<LinkedTopic> topicsOf(long linkId) {
        return topics.values().stream()
                .filter(topic -> topic.linkId() == linkId)
                .toList();
    }

    public @Nullable LinkedTopic topic(UUID topicId) {
        return topics.get(topicId);
    }

    public boolean isCopy(UUID topicId) {
        LinkedTopic linked = topics.get(topicId);
        return linked != null && linked.isCopy();
    }

    /** Whether the topic's leaders must append no write of a client. */
    public boolean awaitsPromotion(UUID topicId) {
        LinkedTopic linked = topics.get(topicId);
        return linked != null && linked.state() != LinkedTopic.State.PROMOTED;
    }

    LinkImage without(UUID topicId) {
        return topics.containsKey(topicId) ? new LinkImage(byId, topics.minus(topicId)) : this;
    }

    List<MetadataRecord> toRecords() {
        return Stream.<MetadataRecord>concat(
                        byId.values().stream().map(LinkRecord.LinkChanged::new),
                        topics.values().stream().map(LinkRecord.TopicLinked::new))
                .toList();
    }
}
