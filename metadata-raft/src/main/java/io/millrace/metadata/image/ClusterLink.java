package io.millrace.metadata.image;

import java.util.Collection;
import java.util.Set;
import org.pcollections.TreePSet;

/**
 * A link that copies topics from another cluster, its source.
 *
 * @param id random, so that a link that is created again under its name is another link
 * @param legacyProducerIds this cluster gave out the ids below this one before it had a {@link ProducerIdRange}
 * @param promotedTopics are not copied again, even if they are deleted here
 * @param copiedAcls fingerprints of the ACLs that the link has created, and so may delete
 */
public record ClusterLink(
        long id,
        String name,
        LinkSettings settings,
        long createdMs,
        long legacyProducerIds,
        Set<String> promotedTopics,
        Set<Long> copiedAcls) {

    public ClusterLink with(LinkSettings newSettings) {
        return new ClusterLink(id, name, newSettings, createdMs, legacyProducerIds, promotedTopics, copiedAcls);
    }

    public ClusterLink withPromoted(Collection<String> topics) {
        return new ClusterLink(
                id,
                name,
                settings,
                createdMs,
                legacyProducerIds,
                TreePSet.from(promotedTopics).plusAll(topics),
                copiedAcls);
    }

    public ClusterLink withCopiedAcls(Collection<Long> fingerprints) {
        return new ClusterLink(
                id, name, settings, createdMs, legacyProducerIds, promotedTopics, TreePSet.from(fingerprints));
    }
}
