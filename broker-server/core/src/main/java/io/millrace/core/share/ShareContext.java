package io.millrace.core.share;

import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.settings.ShareConfig;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.replication.ReplicaManager;
import java.time.InstantSource;

/** What the share-partitions of one broker have in common. */
public record ShareContext(
        ReplicaManager replicas,
        ConfigCache configs,
        OffsetLookup offsets,
        ShareStateClient states,
        DeadLetterTopics deadLetterTopics,
        InstantSource clock,
        ShareMemory memory,
        ShareCounts counts) {

    ShareConfig configOf(String groupId, ClusterImage image) {
        return configs.node().shareConfig(image.configs(ConfigResource.group(groupId)));
    }
}
