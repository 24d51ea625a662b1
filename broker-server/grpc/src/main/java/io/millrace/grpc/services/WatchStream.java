package io.millrace.grpc.services;

import static java.util.Objects.requireNonNull;

import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.fetch.ReplicaSelector;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.TopicLeaders;
import io.millrace.v1.WatchRequest;
import io.millrace.v1.WatchResponse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Serves one Watch call. Each response holds only what changed since the last, so a slow reader needs no queue. */
public final class WatchStream implements StreamObserver<WatchRequest> {
    private static final int MAX_TOPICS = 100_000;
    private static final int MAX_RACK_LENGTH = 255;
    private static final int PULSE_MS = 500;
    private static final int HEAP_BYTES_PER_TOPIC = 150;

    /** What the last response about a topic was built from. A {@link Topic} is immutable, so a change replaces it. */
    private record Source(@Nullable Topic topic, int maxBatchBytes, boolean isDenied) {
        static final Source UNSENT = new Source(null, -1, false);

        @SuppressWarnings("ReferenceEquality") // Comparing the partitions would cost more than sending them.
        boolean isSameAs(Source other) {
            return topic == other.topic && maxBatchBytes == other.maxBatchBytes && isDenied == other.isDenied;
        }
    }

    private final CallContext call;
    private final ServerCallStreamObserver<WatchResponse> responses;
    private final MetadataCache metadata;
    private final ConfigCache config;
    private final String listenerName;
    private final ReplicaSelector selector;
    private final Map<String, Source> watched = new HashMap<>();
    private final Set<String> unsent = new HashSet<>();
    private final AtomicBoolean isWoken = new AtomicBoolean();
    private DescribeClusterResponse sentCluster = DescribeClusterResponse.getDefaultInstance();
    private final ClientMemory.Charge charge;
    private long heapBytes;
    private long sentVersion = -1;
    private String rack = "";
    private boolean hasBegun;

    WatchStream(
            CallContext call,
            ServerCallStreamObserver<WatchResponse> responses,
            MetadataCache metadata,
            ConfigCache config,
            String listenerName) {
        this.call = call;
        this.responses = responses;
        this.metadata = metadata;
        this.config = config;
        this.selector = new ReplicaSelector(config.node());
        this.charge = call.newCharge();
        this.listenerName = listenerName;
        responses.setOnReadyHandler(this::wake);
        // The pulse's timer keeps this object beyond the call's end.
        call.onEnd(() -> {
            watched.clear();
            unsent.clear();
        });
    }

    /** May be called on any thread. */
    public void wake() {
        if (isWoken.compareAndSet(false, true)) {
            call.loop().execute(() -> {
                isWoken.set(false);
                send(false);
            });
        }
    }

    @Override
    public void onNext(WatchRequest request) {
        try {
            RefusedException.require(request.getRack().length() <= MAX_RACK_LENGTH, "rack is too long");
            request.getRemoveTopicsList().forEach(this::remove);
            chargeFor(heapBytes
                    + request.getAddTopicsList().stream()
                            .filter(name -> !watched.containsKey(name))
                            .mapToLong(WatchStream::heapBytesOf)
                            .sum());
            request.getAddTopicsList().forEach(this::add);
            chargeFor(heapBytes);
        } catch (RefusedException refusal) {
            call.fail(refusal);
        }
        if (hasBegun) {
            send(false);
        } else {
            hasBegun = true;
            rack = request.getRack();
            pulse();
        }
    }

    @Override
    public void onCompleted() {
        if (!hasBegun) {
            call.complete();
        }
    }

    @Override
    public void onError(Throwable cancellation) {}

    private void chargeFor(long bytes) {
        if (!charge.trySet(ClientMemory.HEAP_WEIGHT * bytes)) {
            throw RefusedException.noRoomFor("Watching these topics", bytes);
        }
    }

    private static long heapBytesOf(String name) {
        return (long) HEAP_BYTES_PER_TOPIC + name.length();
    }

    private void add(String name) {
        RefusedException.require(name.length() <= TopicNames.MAX_LENGTH, "A topic's name is too long");
        if (watched.put(name, Source.UNSENT) == null) {
            heapBytes += heapBytesOf(name);
        }
        unsent.add(name);
        RefusedException.require(watched.size() <= MAX_TOPICS, "Watch at most " + MAX_TOPICS + " topics");
    }

    private void remove(String name) {
        if (watched.remove(name) != null) {
            heapBytes -= heapBytesOf(name);
        }
        unsent.remove(name);
    }

    private void pulse() {
        if (!call.isOver()) {
            send(true);
            call.loop().schedule(PULSE_MS, this::pulse);
        }
    }

    private void send(boolean evenWithoutNews) {
        if (call.isOver() || !hasBegun || !responses.isReady()) {
            return;
        }
        var visible = VisibleMetadata.of(metadata, call.permissions());
        ClusterImage image = visible.image();
        var response = WatchResponse.newBuilder().setVersion(image.version()).setStale(metadata.isStale());
        if (image.version() == sentVersion) {
            unsent.forEach(name -> addIfChanged(response, name, visible));
        } else {
            DescribeClusterResponse cluster = ClusterMessages.cluster(metadata, image, listenerName);
            if (!cluster.equals(sentCluster)) {
                response.setCluster(cluster);
            }
            sentCluster = cluster;
            watched.keySet().forEach(name -> addIfChanged(response, name, visible));
        }
        sentVersion = image.version();
        unsent.clear();
        if (evenWithoutNews || response.hasCluster() || response.getTopicsCount() > 0) {
            try {
                responses.onNext(response.build());
            } catch (StatusRuntimeException noRoom) {
                call.fail(noRoom);
            }
        }
    }

    private void addIfChanged(WatchResponse.Builder response, String name, VisibleMetadata visible) {
        Outcome<Topic> found = visible.findQuietly(name);
        boolean isDenied = found.error() == ErrorCode.TOPIC_AUTHORIZATION_FAILED;
        Topic topic = found.isOk() ? found.value() : null;
        var source = new Source(
                topic,
                topic == null ? 0 : config.effectiveFor(topic).batchRules().maxBatchBytes(),
                isDenied);
        if (source.isSameAs(requireNonNull(watched.put(name, source)))) {
            return;
        }
        TopicLeaders.Builder leaders = response.addTopicsBuilder().setName(name).setDenied(isDenied);
        if (topic != null) {
            leaders.setTopicId(Uuids.format(topic.id())).setMaxMessageBytes(source.maxBatchBytes());
            topic.partitions()
                    .forEach(partition -> leaders.addLeaderIds(partition.hasLeader() ? partition.leader() : -1));
            for (int index = 0; index < topic.partitions().size() && !rack.isEmpty(); index++) {
                List<Integer> near =
                        selector.followersIn(rack, topic.partitions().get(index), visible.image());
                if (!near.isEmpty()) {
                    leaders.putReadReplicaIds(index, near.get(0));
                }
            }
        }
    }
}
