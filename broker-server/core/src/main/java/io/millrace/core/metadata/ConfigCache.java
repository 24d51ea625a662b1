package io.millrace.core.metadata;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TopicConfig;
import io.millrace.metadata.image.Topic;
import java.util.function.Consumer;

/** The settings in effect: the node's file, overridden by the dynamic configs. Read-only and thread-safe. */
public interface ConfigCache {
    /** Ask again for a setting that can change while the broker runs. */
    NodeConfig node();

    /** Tells of each change to {@link #node}, on the controller link's thread. The watcher must not block. */
    void watch(Consumer<NodeConfig> watcher);

    /** The topic's settings as clients are shown them, with the {@code min.insync.replicas} that is in effect. */
    TopicConfig effectiveFor(Topic topic);
}
