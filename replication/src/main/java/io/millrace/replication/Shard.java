package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.remote.RemoteStorage;
import io.millrace.replication.isr.FollowerLag;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.tiering.UploadLag;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.ActiveProducer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One event loop, and the replicas that only this loop changes. Apart from {@link #loop}, call it only on that loop.
 */
public final class Shard {
    private final ReplicationContext context;
    private final int index;
    private final Loop loop;
    private final ShardAssignments assignments;
    private final CompactionQueue compactionQueue;
    private final ReplicationThrottle throttle;
    private final MoveThrottle moveThrottle;
    private final IntegrityStats integrity;
    private final AlterPartitionBatcher alterPartition;
    private final ReplicaFetchers fetchers;
    private final AppendGates appendGates;
    private final Map<TopicPartition, Replica> replicas = new LinkedHashMap<>();
    private final List<ReplicaSender> senders = new ArrayList<>();
    private ClusterImage image = ClusterImage.EMPTY;
    private boolean stopped;

    Shard(
            ReplicationContext context,
            int index,
            Loop loop,
            ShardAssignments assignments,
            LeaderDialers dialers,
            CompactionQueue compactionQueue,
            ReplicationThrottle throttle,
            MoveThrottle moveThrottle,
            IntegrityStats integrity,
            SlowLogDirs slowLogDirs) {
        this.appendGates = new AppendGates(
                loop,
                context.store()::directoryOf,
                slowLogDirs,
                context.store().directoryCount() > 1,
                Runtime.getRuntime().maxMemory() / assignments.shardCount());
        this.moveThrottle = moveThrottle;
        this.integrity = integrity;
        this.throttle = throttle;
        this.compactionQueue = compactionQueue;
        this.context = context;
        this.loop = loop;
        this.alterPartition = new AlterPartitionBatcher(loop, context.controller());
        this.index = index;
        this.assignments = assignments;
        this.fetchers = new ReplicaFetchers(context, this, dialers);
    }

    public Loop loop() {
        return loop;
    }

    /** The partition's leader, if it is here and in the epoch that the caller expects; -1 expects any. */
    public Outcome<Leader> leader(TopicPartition name, UUID topicId, int leaderEpoch) {
        Replica replica = replica(name);
        return replica == null ? Replica.notLeader(name) : replica.leader(topicId, leaderEpoch);
    }

    /** Like {@link #leader}, but an in-sync follower will do. */
    public Outcome<ReadableReplica> readable(TopicPartition name, UUID topicId, int leaderEpoch) {
        Replica replica = replica(name);
        return replica == null ? Replica.notLeader(name) : replica.readable(topicId, leaderEpoch);
    }

    /** Like {@link #leader}, but waits for a log that is being created. Actions keep their order. */
    public void withLeader(TopicPartition name, UUID topicId, int leaderEpoch, Consumer<Outcome<Leader>> action) {
        Replica replica = replica(name);
        if (replica == null) {
            action.accept(Replica.notLeader(name));
        } else {
            replica.whenLogIsIdle(() -> action.accept(replica.leader(topicId, leaderEpoch)));
        }
    }

    /** The producer state of this broker's replica, whether it leads or follows. */
    public void withProducers(TopicPartition name, UUID topicId, Consumer<Outcome<List<ActiveProducer>>> action) {
        Replica replica = replica(name);
        if (replica == null) {
            action.accept(Replica.notHere(name));
        } else {
            replica.whenLogIsIdle(() -> action.accept(replica.producers(topicId)));
        }
    }

    /** See {@link ReplicaManager#moveTo}. */
    void moveTo(TopicPartition name, Path directory, boolean pins, Consumer<Outcome<Done>> reply) {
        Replica replica = replica(name);
        if (replica != null) {
            replica.whenLogIsIdle(() -> replica.moveTo(directory, pins, reply));
            return;
        }
        if (pins) {
            store().moves().prefer(name, directory);
        }
        // Kafka's tool retries on this error until its reassignment has created the replica.
        reply.accept(Outcome.refused(ErrorCode.REPLICA_NOT_AVAILABLE, "This broker has no replica of " + name + "."));
    }

    /** Runs a blocking task on the general I/O pool, then the callback on this shard, with the failure if there was one. */
    void offload(IoTask task, Consumer<Optional<IOException>> callback) {
        context.io().execute(() -> runBlocking(task, callback));
    }

    /** The same for a task on one partition's files, which runs on a pool of that partition's log directory. */
    public void offload(TopicPartition name, IoKind kind, IoTask task, Consumer<Optional<IOException>> callback) {
        poolOf(name, kind).execute(() -> runBlocking(task, callback));
    }

    /** Runs reads of several partitions, as one task for each log directory, and then the callback. It tells of no failure. */
    public void warmUp(List<Map.Entry<TopicPartition, IoTask>> reads, Runnable callback) {
        var byDirectory = new LinkedHashMap<Optional<Path>, List<IoTask>>();
        reads.forEach(read -> byDirectory
                .computeIfAbsent(Optional.ofNullable(store().directoryOf(read.getKey())), first -> new ArrayList<>())
                .add(read.getValue()));
        var left = new AtomicInteger(byDirectory.size());
        byDirectory.forEach((directory, tasks) -> context.logDirPools()
                .of(directory.orElse(null), IoKind.READ)
                .execute(() -> runBlocking(
                        () -> {
                            for (IoTask task : tasks) {
                                task.run();
                            }
                        },
                        failure -> {
                            if (left.decrementAndGet() == 0) {
                                callback.run();
                            }
                        })));
    }

    /** Looks the log directory up for each task, since the log may be created or moved in between. */
    Executor poolOf(TopicPartition name, IoKind kind) {
        return task -> context.logDirPools().of(store().directoryOf(name), kind).execute(task);
    }

    public AppendGates appendGates() {
        return appendGates;
    }

    void runBlocking(IoTask task, Consumer<Optional<IOException>> callback) {
        try {
            task.run();
            loop.execute(() -> callback.accept(Optional.empty()));
        } catch (IOException e) {
            loop.execute(() -> callback.accept(Optional.of(e)));
        } catch (RuntimeException | Error e) {
            context.onFatal().accept(e);
        }
    }

    public ClusterImage image() {
        return image;
    }

    int index() {
        return index;
    }

    ShardAssignments assignments() {
        return assignments;
    }

    int brokerId() {
        return context.brokerId();
    }

    long nowMs() {
        return loop.nowMs();
    }

    LogStore store() {
        return context.store();
    }

    RemoteStorage remoteStorage() {
        return context.remoteStorage();
    }

    Executor ioPool() {
        return context.io();
    }

    ReplicaSettings settingsOf(Topic topic) {
        return context.settings().apply(topic);
    }

    CleanerLimits cleanerLimits() {
        return context.cleanerLimits().get();
    }

    long maxLagMs() {
        return context.maxLagMs();
    }

    long wallClockMs() {
        return context.clock().millis();
    }

    void checkOnShard() {
        Invariants.check(loop.inLoop(), "a replica is used off its shard");
    }

    CompactionQueue compactionQueue() {
        return compactionQueue;
    }

    ReplicationThrottle throttle() {
        return throttle;
    }

    MoveThrottle moveThrottle() {
        return moveThrottle;
    }

    IntegrityStats integrity() {
        return integrity;
    }

    @Nullable
    Replica replica(TopicPartition name) {
        checkOnShard();
        return replicas.get(name);
    }

    List<ReplicaUsage> usage() {
        return replicas.values().stream()
                .map(Replica::usage)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Adds the lags of the partitions that this shard leads to those of the same followers. */
    void addFollowerLags(Map<Integer, FollowerLag> byFollower) {
        for (Replica replica : replicas.values()) {
            replica.followerLags().forEach(lag -> byFollower.merge(lag.followerId(), lag, FollowerLag::and));
        }
    }

    UploadLag uploadLag() {
        return replicas.values().stream().map(Replica::uploadLag).reduce(UploadLag.NONE, UploadLag::and);
    }

    AlterPartitionBatcher alterPartition() {
        return alterPartition;
    }

    ReplicaFetchers fetchers() {
        return fetchers;
    }

    boolean isStopped() {
        return stopped;
    }

    void onImage(ClusterImage newImage, List<TopicPartition> touched, boolean brokersChanged) {
        if (stopped) {
            return;
        }
        image = newImage;
        for (TopicPartition name : touched) {
            if (replicas.containsKey(name)) {
                assignments.release(name);
            } else {
                replicas.put(name, new Replica(this, name));
            }
        }
        senders.forEach(ReplicaSender::redirectParked);
        if (brokersChanged) {
            senders.stream()
                    .filter(sender -> !isCurrent(sender.hello()))
                    .toList()
                    .forEach(ReplicaSender::close);
            reconcileAll();
        } else {
            touched.forEach(name -> requireNonNull(replicas.get(name)).reconcile());
        }
    }

    void reconcileAll() {
        if (!stopped) {
            List.copyOf(replicas.values()).forEach(Replica::reconcile);
        }
    }

    /** Called on any thread. */
    Pipe<FollowerMessage> serve(FetchHello hello, Pipe<LeaderMessage> out) {
        var sender = new ReplicaSender(this, hello, out);
        loop.execute(() -> {
            if (stopped || !isCurrent(hello)) {
                sender.close(); // If this image is stale, the follower retries.
            } else {
                senders.add(sender);
            }
        });
        return Pipe.into(loop, sender::onMessage, sender::close);
    }

    /** Followers may have learnt of the election first, and be waiting. */
    void onNewLeader(Leader leader) {
        senders.forEach(sender -> sender.offer(leader));
    }

    void forget(ReplicaSender sender) {
        senders.remove(sender);
    }

    void forget(TopicPartition name, Replica replica) {
        if (replicas.remove(name, replica)) {
            assignments.release(name);
        }
    }

    /** Called on any thread. */
    CompletableFuture<Void> stop() {
        return CompletableFuture.supplyAsync(
                        () -> {
                            stopped = true;
                            List.copyOf(senders).forEach(ReplicaSender::close);
                            return replicas.values().stream().map(Replica::stop).toArray(CompletableFuture<?>[]::new);
                        },
                        loop)
                .thenCompose(CompletableFuture::allOf);
    }

    private boolean isCurrent(FetchHello hello) {
        return hello.getClusterId().equals(context.clusterId())
                && image.isCurrent(hello.getFollowerId(), hello.getFollowerBrokerEpoch())
                && image.isCurrent(context.brokerId(), hello.getLeaderBrokerEpoch());
    }
}
