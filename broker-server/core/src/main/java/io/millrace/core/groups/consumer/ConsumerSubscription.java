package io.millrace.core.groups.consumer;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.Caller;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a consumer group subscribes to.
 *
 * @param pattern in RE2 syntax, or empty
 * @param assignor the server-side assignor that the member prefers, if any
 * @param caller the principal whose ACLs limit what the pattern matches; null if there is no limit
 */
public record ConsumerSubscription(
        Set<String> topics,
        String pattern,
        @Nullable String assignor,
        @Nullable Caller caller) {
    static final ConsumerSubscription EMPTY = new ConsumerSubscription(Set.of(), "", null, null);
    private static final int HEAP_BYTES_PER_TOPIC = 48;

    long sizeInBytes() {
        return pattern.length()
                + topics.stream().mapToLong(name -> name.length() + 2L).sum();
    }

    long heapBytes() {
        return CoordinatorMemory.sizeOf(pattern)
                + topics.stream()
                        .mapToLong(name -> HEAP_BYTES_PER_TOPIC + CoordinatorMemory.sizeOf(name))
                        .sum();
    }

    /** The subscribed topics that exist, in order of name. {@code matches} are the names that match the pattern. */
    List<Topic> resolve(List<String> matches, ClusterImage image, Authorizer authorizer) {
        Predicate<String> isVisible =
                caller == null ? name -> true : authorizer.permissionsOf(caller, image::access)::seesTopic;
        return Stream.concat(topics.stream(), matches.stream().filter(isVisible))
                .sorted()
                .distinct()
                .flatMap(name -> Stream.ofNullable(image.topic(name)))
                .toList();
    }
}
