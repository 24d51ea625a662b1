package io.millrace.storage;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A partition by name. Its text form is the name of its directory. */
public record TopicPartition(String topic, int partition) implements Comparable<TopicPartition> {
    private static final Pattern DIRECTORY_NAME = Pattern.compile("([a-zA-Z0-9._-]{1,249})-(0|[1-9][0-9]{0,8})");
    private static final Comparator<TopicPartition> ORDER =
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

    public static @Nullable TopicPartition ofDirectory(String name) {
        Matcher parts = DIRECTORY_NAME.matcher(name);
        return parts.matches() ? new TopicPartition(parts.group(1), Integer.parseInt(parts.group(2))) : null;
    }

    @Override
    public int compareTo(TopicPartition other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
