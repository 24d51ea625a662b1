package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * Kafka's ConsumerProtocolSubscription and ConsumerProtocolAssignment, which classic consumers put in a group's opaque
 * bytes. Later versions only add fields at the end, and a client may leave those out whatever version it states: kafka-go
 * marks its subscription as version 1, and has no owned partitions.
 */
public final class ConsumerProtocol {
    /** {@code owned} is empty for an eager consumer, which revokes all partitions before it joins. */
    public record Metadata(Set<String> topics, Set<PartitionId> owned) {}

    private ConsumerProtocol() {}

    /** Empty if the bytes are not a consumer subscription. */
    public static Optional<Metadata> readMetadata(ByteString bytes, ClusterImage image) {
        return read(bytes, (version, in) -> {
            Set<String> topics = topics(in);
            skipUserData(in);
            return new Metadata(topics, version == 0 || !in.hasRemaining() ? Set.of() : partitions(in, image));
        });
    }

    /** Like {@link #readMetadata}, but ignores all that follows the topics, as Kafka does to protect their offsets. */
    static Optional<Set<String>> readTopics(ByteString bytes) {
        return read(bytes, (version, in) -> topics(in));
    }

    /**
     * Empty if the assignment has user data, as those of Kafka Streams do: no server-side assignor could replace its
     * assignor.
     */
    public static Optional<Set<PartitionId>> readAssignment(ByteString bytes, ClusterImage image) {
        return bytes.isEmpty()
                ? Optional.of(Set.of())
                : read(bytes, (version, in) -> {
                    Set<PartitionId> partitions = partitions(in, image);
                    if (skipUserData(in) > 0) {
                        throw new IllegalArgumentException("the assignment has user data");
                    }
                    return partitions;
                });
    }

    /** Ignores user data. Returns no partitions if the bytes are not a consumer assignment. */
    static Set<PartitionId> assignedIn(ByteString bytes, ClusterImage image) {
        return read(bytes, (version, in) -> partitions(in, image)).orElse(Set.of());
    }

    /** Like {@link #assignedIn}, but by topic name, and including partitions that do not exist. */
    static Map<String, List<Integer>> assignedByTopic(ByteString bytes) {
        return read(bytes, (version, in) -> byTopic(in)).orElse(Map.of());
    }

    public static ByteString assignment(Set<PartitionId> partitions, ClusterImage image) {
        var byName = new TreeMap<String, List<Integer>>();
        for (PartitionId each : partitions) {
            Optional.ofNullable(image.topic(each.topicId()))
                    .ifPresent(topic -> byName.computeIfAbsent(topic.name(), name -> new ArrayList<>())
                            .add(each.index()));
        }
        var out = new RecordFields().int16(0).int32(byName.size());
        byName.forEach((topic, indexes) -> {
            out.text(topic).int32(indexes.size());
            indexes.forEach(out::int32);
        });
        return ByteString.copyFrom(out.int32(-1).toArray());
    }

    private static <T> Optional<T> read(ByteString bytes, BiFunction<Short, ByteBuffer, T> reader) {
        try {
            ByteBuffer in = bytes.asReadOnlyByteBuffer();
            return Optional.of(reader.apply(in.getShort(), in));
        } catch (IllegalArgumentException | BufferUnderflowException e) {
            return Optional.empty();
        }
    }

    private static Set<String> topics(ByteBuffer in) {
        var topics = new HashSet<String>();
        for (int left = in.getInt(); left > 0; left--) {
            topics.add(RecordFields.string(in));
        }
        return topics;
    }

    /** Leaves out partitions that do not exist. */
    private static Set<PartitionId> partitions(ByteBuffer in, ClusterImage image) {
        var partitions = new LinkedHashSet<PartitionId>();
        byTopic(in).forEach((name, indexes) -> {
            Topic topic = image.topic(name);
            for (int index : indexes) {
                if (topic != null && topic.partition(index) != null) {
                    partitions.add(new PartitionId(topic.id(), index));
                }
            }
        });
        return partitions;
    }

    private static Map<String, List<Integer>> byTopic(ByteBuffer in) {
        var byTopic = new LinkedHashMap<String, List<Integer>>();
        for (int topics = in.getInt(); topics > 0; topics--) {
            List<Integer> indexes = byTopic.computeIfAbsent(RecordFields.string(in), name -> new ArrayList<>());
            for (int left = in.getInt(); left > 0; left--) {
                indexes.add(in.getInt());
            }
        }
        return byTopic;
    }

    private static int skipUserData(ByteBuffer in) {
        int length = in.hasRemaining() ? Math.max(0, in.getInt()) : 0;
        in.position(in.position() + length);
        return length;
    }
}
