package io.millrace.core.authorized;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One cluster image, as one caller may see it. */
public final class VisibleMetadata {
    private final ClusterImage image;
    private final Permissions permissions;

    private VisibleMetadata(ClusterImage image, Permissions permissions) {
        this.image = image;
        this.permissions = permissions;
    }

    public static VisibleMetadata of(MetadataCache metadata, Permissions permissions) {
        return new VisibleMetadata(metadata.image(), permissions);
    }

    /** For views of the cluster as a whole, which need DESCRIBE on it. Topics are filtered all the same. */
    public static Outcome<VisibleMetadata> ofCluster(MetadataCache metadata, Permissions permissions) {
        return permissions.toDescribeCluster().map(allowed -> of(metadata, permissions));
    }

    /** For the brokers and the controller, which every caller may see. Take topics from the other methods. */
    public ClusterImage image() {
        return image;
    }

    /** In order of name. */
    public Stream<Topic> topics() {
        return image.topics().stream().filter(topic -> permissions.seesTopic(topic.name()));
    }

    /** Refuses a name that no topic can have with INVALID_TOPIC_EXCEPTION. A denial is logged. */
    public Outcome<Topic> describe(TopicRef ref) {
        return ref.refuseIfIllegal(permissions.findTopic(TopicAction.DESCRIBE, ref, image));
    }

    /** Refuses with a message that quotes the name. A denial is logged. */
    public Outcome<Topic> find(String name) {
        return permissions.onTopic(TopicAction.DESCRIBE, name).flatMap(allowed -> lookUp(name));
    }

    /** Like {@link #find}, for a watch, which asks again with each image: a denial is not logged. */
    public Outcome<Topic> findQuietly(String name) {
        return permissions.seesTopic(name)
                ? lookUp(name)
                : Outcome.refused(ErrorCode.TOPIC_AUTHORIZATION_FAILED, "The caller may not describe this topic.");
    }

    /** Those of the resources whose configs the caller may describe. */
    public Stream<ConfigResource> withVisibleConfigs(Stream<ConfigResource> resources) {
        return resources.filter(permissions::maySeeConfigsOf);
    }

    /** The topic's config entries, or null if the caller may not describe them. */
    public @Nullable List<ConfigEntry> configsOf(Topic topic, ConfigCache config) {
        return permissions.maySeeConfigsOf(ConfigResource.topic(topic.name()))
                ? config.effectiveFor(topic).entries()
                : null;
    }

    /** The bit field of KIP-430. */
    public int authorizedOperations(String topic) {
        return permissions.operationsOn(ResourceType.TOPIC, topic);
    }

    /** The bit field of KIP-430. */
    public int authorizedClusterOperations() {
        return permissions.operationsOnCluster();
    }

    private Outcome<Topic> lookUp(String name) {
        Topic topic = image.topic(name);
        return topic == null ? Refusals.unknownTopic(name) : Outcome.ok(topic);
    }
}
