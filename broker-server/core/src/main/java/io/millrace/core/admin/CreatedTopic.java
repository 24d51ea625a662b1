package io.millrace.core.admin;

import io.millrace.core.settings.TopicConfig;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A topic as it was created, or as it would be with {@code validateOnly}.
 *
 * @param config null if the caller may not describe the topic's configs
 */
public record CreatedTopic(
        UUID id,
        int partitions,
        int replicationFactor,
        @Nullable TopicConfig config) {
    CreatedTopic withoutConfig() {
        return new CreatedTopic(id, partitions, replicationFactor, null);
    }
}
