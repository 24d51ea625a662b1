package io.millrace.core.groups;

import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.Patterns;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.Caller;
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
 * @param reader whose ACLs limit what the pattern finds, if anyone's do
 */
public record Subscription(
        Set<String> topics,
        String pattern,
        @Nullable String assignor,
        @Nullable Caller reader) {
    static final Subscription NOTHING = new Subscription(Set.of(), "", null, null);

    long sizeInBytes() {
        return pattern.length()
                + topics.stream().mapToLong(name -> name.length() + 2L).sum();
    }

    /** Those that exist, in order of name. A pattern never matches an internal topic. */
    List<Topic> resolve(ClusterImage image, Authorizer authorizer) {
        var found = new TreeMap<String, Topic>();
        topics.forEach(name -> Optional.ofNullable(image.topic(name)).ifPresent(topic -> found.put(name, topic)));
        if (!pattern.isEmpty()) {
            Outcome<Predicate<String>> matcher = Patterns.compile(pattern);
            Predicate<String> isVisible =
                    reader == null ? name -> true : authorizer.rightsOf(reader, image::access)::seesTopic;
            image.topics().stream()
                    .filter(topic -> !InternalTopic.isInternal(topic.name())
                            && matcher.isOk()
                            && matcher.value().test(topic.name())
                            && isVisible.test(topic.name()))
                    .forEach(topic -> found.put(topic.name(), topic));
        }
        return List.copyOf(found.values());
    }
}
