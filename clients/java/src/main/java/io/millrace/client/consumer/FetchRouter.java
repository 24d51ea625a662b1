package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.ClientMetadata;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.TopicLeaders;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps one fetch stream to each broker, for the assigned partitions that are read there. Belongs to the polling thread. */
final class FetchRouter {
    /** While positions are resolved one by one, streams are reopened at most this often, not for each partition. */
    private static final int GATHER_MS = 20;

    private final ClusterClient link;
    private final ConsumerSettings settings;
    private final SubscriptionState assignment;
    private final PollSignal pollSignal;
    private final Map<BrokerAddress, ConsumerFetchStream> streams = new LinkedHashMap<>();
    private @Nullable ClientMetadata routedBy;
    private long notBeforeNs = System.nanoTime();

    FetchRouter(ClusterClient link, ConsumerSettings settings, SubscriptionState assignment, PollSignal pollSignal) {
        this.link = link;
        this.settings = settings;
        this.assignment = assignment;
        this.pollSignal = pollSignal;
    }

    Collection<ConsumerFetchStream> streams() {
        return streams.values();
    }

    /** A stream's partitions are fixed, so a stream whose partitions have changed is replaced. */
    @SuppressWarnings("ReferenceEquality") // Metadata is replaced when it changes, and equals is slow.
    void update() {
        ClientMetadata metadata = link.metadata();
        if (System.nanoTime() - notBeforeNs < 0 || (!assignment.takeRoutingChange() && metadata == routedBy)) {
            return;
        }
        routedBy = metadata;
        Map<BrokerAddress, List<AssignedPartition>> wanted = plan(metadata);
        for (ConsumerFetchStream stream : List.copyOf(streams.values())) {
            if (isRight(stream, wanted.getOrDefault(stream.broker, List.of()))) {
                wanted.remove(stream.broker);
            } else {
                close(stream);
            }
        }
        wanted.forEach(this::open);
        assignment.takeRoutingChange();
        if (!wanted.isEmpty() && !assignment.hasAllPositions()) {
            holdFor(GATHER_MS);
        }
    }

    void close(ConsumerFetchStream stream) {
        streams.remove(stream.broker);
        stream.cancel();
        stream.partitions.stream()
                .filter(assigned -> stream.equals(assigned.fetchStream))
                .forEach(assignment::detach);
    }

    void backOff() {
        holdFor(link.settings().retryBackoffMs());
    }

    private void holdFor(int ms) {
        notBeforeNs = System.nanoTime() + MILLISECONDS.toNanos(ms);
        link.loop().schedule(pollSignal::signal, ms, MILLISECONDS);
    }

    /** A paused partition stays in its stream until a second fetch arrives for it, so a short pause costs nothing. */
    private Map<BrokerAddress, List<AssignedPartition>> plan(ClientMetadata metadata) {
        var wanted = new HashMap<BrokerAddress, List<AssignedPartition>>();
        for (AssignedPartition assigned : assignment.all()) {
            if (isOfCurrentTopic(assigned, metadata)
                    && assigned.resetStrategy == null
                    && (!assigned.isPaused || assigned.fetchStream != null)) {
                BrokerAddress broker = link.routeReadTo(assigned.partition);
                if (broker != null) {
                    wanted.computeIfAbsent(broker, absent -> new ArrayList<>()).add(assigned);
                }
            }
        }
        return wanted;
    }

    private boolean isOfCurrentTopic(AssignedPartition assigned, ClientMetadata metadata) {
        TopicLeaders topic = metadata.topic(assigned.partition.topic());
        if (topic == null) {
            return metadata.isDenied(assigned.partition.topic());
        }
        if (!assigned.isFromGroup && !assigned.topicId.equals(topic.getTopicId())) {
            if (!assigned.topicId.isEmpty() && assigned.resetStrategy == null) {
                ClientLog.warn(assigned.partition
                        + " has been deleted and recreated; reading continues as auto.offset.reset says");
                assignment.seek(assigned, settings.reset());
                pollSignal.signal();
            }
            assigned.topicId = topic.getTopicId();
        }
        return assigned.topicId.equals(topic.getTopicId());
    }

    private static boolean isRight(ConsumerFetchStream stream, List<AssignedPartition> wanted) {
        return wanted.size() == stream.partitions.size()
                && wanted.stream().allMatch(assigned -> stream.equals(assigned.fetchStream));
    }

    private void open(BrokerAddress broker, List<AssignedPartition> led) {
        var stream = new ConsumerFetchStream(link, broker, led, pollSignal);
        streams.put(broker, stream);
        stream.start(settings);
    }
}
