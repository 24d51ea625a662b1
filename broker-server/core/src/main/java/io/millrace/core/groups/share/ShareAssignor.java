package io.millrace.core.groups.share;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.UUID;

/**
 * Gives each member every partition of its topics, so that any idle member can take any record. In a wide topic a member gets
 * a window of consecutive partitions, which bounds its requests; the windows overlap, so no partition depends on one member.
 */
final class ShareAssignor {
    private static final int MIN_WINDOW = 32;
    private static final int MEMBERS_PER_PARTITION = 2;

    /** So many partitions from the first on, wrapping around. */
    record Window(UUID topicId, int partitionCount, int first, int width) {}

    /** By topic, its subscribers in order of id. */
    private final Map<String, List<String>> subscribers = new HashMap<>();

    ShareAssignor(SortedMap<String, ShareMember> members) {
        members.forEach((id, member) -> member.stored
                .getTopicsList()
                .forEach(topic -> subscribers
                        .computeIfAbsent(topic, first -> new ArrayList<>())
                        .add(id)));
    }

    List<Window> windowsOf(String memberId, List<String> topics, ClusterImage image) {
        var windows = new ArrayList<Window>();
        for (String name : topics) {
            Topic topic = image.topic(name);
            if (topic != null) {
                List<String> ids = requireNonNull(subscribers.get(name));
                windows.add(window(
                        topic.id(), topic.partitionCount(), Collections.binarySearch(ids, memberId), ids.size()));
            }
        }
        return windows;
    }

    static Window window(UUID topicId, int partitions, int rank, int members) {
        int width = Math.min(
                partitions, Math.max(MIN_WINDOW, (MEMBERS_PER_PARTITION * partitions + members - 1) / members));
        return new Window(
                topicId, partitions, width == partitions ? 0 : (int) ((long) rank * partitions / members), width);
    }

    static Set<PartitionId> partitionsOf(List<Window> windows) {
        var partitions = new LinkedHashSet<PartitionId>();
        for (Window window : windows) {
            for (int step = 0; step < window.width(); step++) {
                partitions.add(new PartitionId(window.topicId(), (window.first() + step) % window.partitionCount()));
            }
        }
        return partitions;
    }
}
