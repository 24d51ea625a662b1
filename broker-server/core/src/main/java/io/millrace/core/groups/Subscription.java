package io.millrace.core.groups;

import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.Patterns;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a member of the consumer protocol wants to read.
 *
 * @param pattern in RE2 syntax, or empty
 * @param assignor the one that it votes for, if any
 */
public record Subscription(
        Set<String> topics, String pattern, @Nullable String assignor) {
    static final Subscription NOTHING = new Subscription(Set.of(), "", null);

    long sizeInBytes() {
        return pattern.length()
                + topics.stream().mapToLong(name -> name.length() + 2L).sum();
    }

    /** Those that exist, in order of name. A pattern never matches an internal topic. */
    List<Topic> resolve(ClusterImage image) {
        var found = new TreeMap<String, Topic>();
        topics.forEach(name -> Optional.ofNullable(image.topic(name)).ifPresent(topic -> found.put(name, topic)));
        if (!pattern.isEmpty()) {
            Outcome<Predicate<String>> matcher = Patterns.compile(pattern);
            image.topics().stream()
                    .filter(topic -> !InternalTopic.isInternal(topic.name())
                            && matcher.isOk()
                            && matcher.value().test(topic.name()))
                    .forEach(topic -> found.put(topic.name(), topic));
        }
        return List.copyOf(found.values());
    }
}
