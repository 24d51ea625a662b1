package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Failure;
import io.millrace.client.internal.Futures;
import io.millrace.client.internal.Log;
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

/** Heartbeats for one member of a group, however busy the polling thread is. Thread-safe. */
final class Membership {
    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;
    private static final int STATIC_LEAVE_EPOCH = -2;

    /** One change tends to bring another, so the pause between beats starts here, and doubles while all is quiet. */
    private static final int FIRST_PAUSE_MS = 50;

    /** What a member asks to read: the named topics, or those that match. */
    record Interest(List<String> topics, String pattern) {}

    sealed interface News {}

    /** All that the member is to read, with each topic's id. */
    record Assigned(Map<TopicPartition, String> partitions) implements News {}

    /** It is out of the group, and may join again. With a cause, that is for the application to hear. */
    record Dropped(@Nullable MillraceException cause) implements News {}

    private final ClusterLink link;
    private final ConsumerSettings settings;
    private final Doorbell doorbell;
    private final String memberId = UUID.randomUUID().toString();

    /** What the polling thread may be reading. The group gives none of it to another member. */
    private final Map<TopicPartition, String> held = new HashMap<>();

    private Interest interest;
    private @Nullable Map<TopicPartition, String> target;
    private volatile @Nullable News news;
    private int epoch;
    private boolean hasEverJoined;
    private boolean isIn;
    private boolean isBeating;
    private boolean isBeatWanted;
    private long pauseMs = FIRST_PAUSE_MS;
    private @Nullable Future<?> timer;
    private CompletableFuture<?> lastCall = completedFuture(true);

    /** Counts joins, so that the answer to a beat from before the last one is ignored. */
    private int stint;

    private volatile boolean isPolling;
    private volatile long lastPollNs = System.nanoTime();

    Membership(ClusterLink link, ConsumerSettings settings, Doorbell doorbell, Interest interest) {
        this.link = link;
        this.settings = settings;
        this.doorbell = doorbell;
        this.interest = interest;
    }

    /** After a drop this keeps the old epoch, so that the group refuses what is committed before the drop is noticed. */
    synchronized GroupMembership identity() {
        return new GroupMembership(settings.groupId(), hasEverJoined ? memberId : "", settings.instanceId(), epoch);
    }

    void setPolling(boolean isPolling) {
        lastPollNs = System.nanoTime();
        this.isPolling = isPolling;
    }

    synchronized void setInterest(Interest interest) {
        this.interest = interest;
        beat();
    }

    /** Does nothing while the member is in, or has yet to take the news of its drop. */
    synchronized void join() {
        if (!isIn && news == null) {
            isIn = true;
            isBeating = false;
            stint++;
            epoch = JOIN_EPOCH;
            held.clear();
            beat();
        }
    }

    /** From here on, partitions that it names count as held, until they are released. */
    synchronized @Nullable News takeNews() {
        News taken = news;
        news = null;
        if (taken instanceof Assigned assigned) {
            assigned.partitions().forEach(held::putIfAbsent);
        }
        return taken;
    }

    /** Has the latest assignment told again, for a polling thread that could not finish taking it up. */
    synchronized void repeatNews() {
        if (news == null && target != null) {
            news = new Assigned(target);
        }
    }

    /** Lets go of everything else. */
    synchronized void holdOnly(Map<TopicPartition, String> partitions) {
        boolean releases = !partitions.entrySet().containsAll(held.entrySet());
        held.clear();
        held.putAll(partitions);
        if (releases) {
            beat();
        }
    }

    boolean isDropped() {
        return news instanceof Dropped;
    }

    /** A static member's partitions wait for it, unless it leaves for good. */
    synchronized CompletableFuture<?> leave(boolean isForGood) {
        if (!isIn) {
            return lastCall;
        }
        isIn = false;
        target = null;
        boolean keepsPlace = !isForGood && !settings.instanceId().isEmpty();
        return send(request(keepsPlace ? STATIC_LEAVE_EPOCH : LEAVE_EPOCH).build());
    }

    private synchronized void beat() {
        isBeatWanted = isBeating;
        if (!isIn || isBeating) {
            return;
        }
        if (timer != null) {
            timer.cancel(false);
        }
        if (!isPolling && NANOSECONDS.toMillis(System.nanoTime() - lastPollNs) > settings.maxPollIntervalMs()) {
            Log.warn("Leaving group '" + settings.groupId() + "': there has been no poll for max.poll.interval.ms ("
                    + settings.maxPollIntervalMs() + ")");
            leave(false);
            tell(new Dropped(null));
            return;
        }
        isBeating = true;
        int sentIn = stint;
        send(request(epoch).addAllOwned(owned()).build())
                .whenComplete((reply, failure) -> link.post(() -> onAnswer(sentIn, reply, failure)));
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

    private synchronized void onAnswer(int sentIn, HeartbeatResponse reply, @Nullable Throwable failure) {
        if (sentIn != stint || !isIn) {
            return;
        }
        isBeating = false;
        if (failure == null) {
            adopt(reply);
        } else if (!Failure.mayPass(failure)) {
            boolean mayRejoin =
                    Set.of("UNKNOWN_MEMBER_ID", "FENCED_MEMBER_EPOCH").contains(Futures.errorNameOf(failure));
            isIn = false;
            target = null;
            tell(new Dropped(mayRejoin ? null : Futures.failureOf(failure)));
            return;
        }
        timer = link.loop().schedule(this::beat, isBeatWanted ? 0 : pauseMs, MILLISECONDS);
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
            tell(new Assigned(next));
        }
    }

    /** A topic that neither the answering broker nor this member can name is taken up after a later beat. */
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
                .addAllTopics(interest.topics())
                .setPattern(interest.pattern())
                .setAssignor(settings.assignor())
                .setClientId(link.settings().clientId())
                .setRebalanceTimeoutMs(settings.maxPollIntervalMs());
    }

    private void tell(News latest) {
        news = latest;
        doorbell.ring();
    }
}
