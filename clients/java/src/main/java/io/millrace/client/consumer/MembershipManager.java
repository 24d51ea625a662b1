package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.Member;
import io.millrace.v1.TopicPartitions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Heartbeats for one member of a KIP-848 group on the client's loop, however busy the polling thread is. Thread-safe.
 */
final class MembershipManager {
    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;
    private static final int STATIC_LEAVE_EPOCH = -2;

    /** Changes come in bursts, so the heartbeat interval restarts here after one, and doubles while nothing changes. */
    private static final int FIRST_PAUSE_MS = 50;

    /** A member's subscription: topic names, or a pattern. */
    record SubscribedTopics(List<String> topics, String pattern) {}

    sealed interface Event {}

    /** The member's whole assignment, with each partition's topic id. */
    record Assigned(Map<TopicPartition, String> partitions) implements Event {}

    /** The member has left the group or been fenced, and may rejoin. A cause is thrown to the application. */
    record Dropped(@Nullable MillraceException cause) implements Event {}

    private final ClusterClient link;
    private final ConsumerSettings settings;
    private final PollSignal pollSignal;
    private final String memberId = UUID.randomUUID().toString();

    /**
     * The partitions that the polling thread may be reading. They are reported as owned, so no other member gets them.
     */
    private final Map<TopicPartition, String> held = new HashMap<>();

    private SubscribedTopics subscribedTopics;
    private @Nullable Map<TopicPartition, String> target;
    private volatile @Nullable Event event;
    private int epoch;
    private boolean hasEverJoined;
    private boolean isInGroup;
    private boolean isHeartbeatInFlight;
    private boolean isHeartbeatWanted;
    private long pauseMs = FIRST_PAUSE_MS;
    private @Nullable Future<?> timer;
    private CompletableFuture<?> lastCall = completedFuture(true);

    /** Counts joins, so that a response to a heartbeat from before the latest join is ignored. */
    private int joinCount;

    private volatile boolean isPolling;
    private volatile long lastPollNs = System.nanoTime();

    MembershipManager(
            ClusterClient link, ConsumerSettings settings, PollSignal pollSignal, SubscribedTopics subscribedTopics) {
        this.link = link;
        this.settings = settings;
        this.pollSignal = pollSignal;
        this.subscribedTopics = subscribedTopics;
    }

    /** Keeps the old epoch after a {@link Dropped}, so that a commit made before the event is handled is refused. */
    synchronized GroupMembership identity() {
        return new GroupMembership(settings.groupId(), hasEverJoined ? memberId : "", settings.instanceId(), epoch);
    }

    void setPolling(boolean isPolling) {
        lastPollNs = System.nanoTime();
        this.isPolling = isPolling;
    }

    synchronized void setSubscribedTopics(SubscribedTopics subscribedTopics) {
        this.subscribedTopics = subscribedTopics;
        heartbeat();
    }

    /** Does nothing while the member is in the group, or has a {@link Dropped} event to take. */
    synchronized void join() {
        if (!isInGroup && event == null) {
            isInGroup = true;
            isHeartbeatInFlight = false;
            joinCount++;
            epoch = JOIN_EPOCH;
            held.clear();
            heartbeat();
        }
    }

    /**
     * The partitions of an {@link Assigned} event count as held from here on, until {@link #holdOnly} releases them.
     */
    synchronized @Nullable Event takeEvent() {
        Event taken = event;
        event = null;
        if (taken instanceof Assigned assigned) {
            assigned.partitions().forEach(held::putIfAbsent);
        }
        return taken;
    }

    /** Publishes the latest assignment again, for a polling thread that failed to apply it. */
    synchronized void repeatAssignment() {
        if (event == null && target != null) {
            event = new Assigned(target);
        }
    }

    /** Releases all other partitions, and tells the coordinator at once. */
    synchronized void holdOnly(Map<TopicPartition, String> partitions) {
        boolean releases = !partitions.entrySet().containsAll(held.entrySet());
        held.clear();
        held.putAll(partitions);
        if (releases) {
            heartbeat();
        }
    }

    boolean isDropped() {
        return event instanceof Dropped;
    }

    /** A static member keeps its partitions for the session time-out, unless the leave is permanent. */
    synchronized CompletableFuture<?> leave(boolean isPermanent) {
        if (!isInGroup) {
            return lastCall;
        }
        isInGroup = false;
        target = null;
        boolean keepsPlace = !isPermanent && !settings.instanceId().isEmpty();
        return send(request(keepsPlace ? STATIC_LEAVE_EPOCH : LEAVE_EPOCH).build());
    }

    private synchronized void heartbeat() {
        isHeartbeatWanted = isHeartbeatInFlight;
        if (!isInGroup || isHeartbeatInFlight) {
            return;
        }
        if (timer != null) {
            timer.cancel(false);
        }
        if (!isPolling && NANOSECONDS.toMillis(System.nanoTime() - lastPollNs) > settings.maxPollIntervalMs()) {
            ClientLog.warn("Leaving group '" + settings.groupId()
                    + "': there has been no poll for max.poll.interval.ms (" + settings.maxPollIntervalMs() + ")");
            leave(false);
            publish(new Dropped(null));
            return;
        }
        isHeartbeatInFlight = true;
        int joinCountAtSend = joinCount;
        send(request(epoch).addAllOwned(owned()).build())
                .whenComplete((reply, failure) -> link.post(() -> onResponse(joinCountAtSend, reply, failure)));
    }

    private CompletableFuture<HeartbeatResponse> send(HeartbeatRequest request) {
        var call = lastCall.handle((reply, failure) -> request)
                .thenCompose(next -> link.call(
                        GroupServiceGrpc.getHeartbeatMethod(),
                        next,
                        link.settings().requestTimeoutMs()));
        lastCall = call;
        return call;
    }

    private synchronized void onResponse(int joinCountAtSend, HeartbeatResponse reply, @Nullable Throwable failure) {
        if (joinCountAtSend != joinCount || !isInGroup) {
            return;
        }
        isHeartbeatInFlight = false;
        if (failure == null) {
            adopt(reply);
        } else if (!CallFailure.isRetriable(failure)) {
            boolean mayRejoin =
                    Set.of("UNKNOWN_MEMBER_ID", "FENCED_MEMBER_EPOCH").contains(ClientFutures.errorNameOf(failure));
            isInGroup = false;
            target = null;
            publish(new Dropped(mayRejoin ? null : ClientFutures.failureOf(failure)));
            return;
        }
        timer = link.loop().schedule(this::heartbeat, isHeartbeatWanted ? 0 : pauseMs, MILLISECONDS);
    }

    private void adopt(HeartbeatResponse reply) {
        Map<TopicPartition, String> next = named(reply.getAssignmentList());
        boolean isNew = !next.equals(target);
        long intervalMs = Math.min(reply.getIntervalMs(), settings.heartbeatIntervalMs());
        pauseMs = Math.min(intervalMs, isNew || reply.getEpoch() != epoch ? FIRST_PAUSE_MS : 2 * pauseMs);
        epoch = reply.getEpoch();
        hasEverJoined = true;
        if (isNew) {
            target = next;
            publish(new Assigned(next));
        }
    }

    /** Resolves topic ids to names. A topic whose name is not known yet is picked up by a later heartbeat. */
    private Map<TopicPartition, String> named(List<TopicPartitions> assignment) {
        var knownNames = new HashMap<String, String>();
        held.forEach((partition, topicId) -> knownNames.put(topicId, partition.topic()));
        var partitions = new HashMap<TopicPartition, String>();
        for (TopicPartitions each : assignment) {
            String topic = each.getTopic().isEmpty() ? knownNames.get(each.getTopicId()) : each.getTopic();
            if (topic != null) {
                each.getPartitionsList()
                        .forEach(index -> partitions.put(new TopicPartition(topic, index), each.getTopicId()));
            }
        }
        return Map.copyOf(partitions);
    }

    private List<TopicPartitions> owned() {
        var byTopicId = new HashMap<String, Set<Integer>>();
        Stream.concat(held.entrySet().stream(), target == null ? Stream.empty() : target.entrySet().stream())
                .forEach(each -> byTopicId
                        .computeIfAbsent(each.getValue(), id -> new TreeSet<>())
                        .add(each.getKey().partition()));
        return byTopicId.entrySet().stream()
                .map(each -> TopicPartitions.newBuilder()
                        .setTopicId(each.getKey())
                        .addAllPartitions(each.getValue())
                        .build())
                .toList();
    }

    private HeartbeatRequest.Builder request(int epochToSend) {
        return HeartbeatRequest.newBuilder()
                .setGroupId(settings.groupId())
                .setMember(Member.newBuilder()
                        .setMemberId(memberId)
                        .setInstanceId(settings.instanceId())
                        .setEpoch(epochToSend))
                .addAllTopics(subscribedTopics.topics())
                .setPattern(subscribedTopics.pattern())
                .setAssignor(settings.assignor())
                .setClientId(link.settings().clientId())
                .setRebalanceTimeoutMs(settings.maxPollIntervalMs());
    }

    private void publish(Event latest) {
        event = latest;
        pollSignal.signal();
    }
}
