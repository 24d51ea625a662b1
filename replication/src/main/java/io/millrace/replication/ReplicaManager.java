package io.millrace.replication;

import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RemoteRecord;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.isr.FollowerLag;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.tiering.UploadLag;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.storage.TopicPartition;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All of a broker's replicas, spread over its shards. May be called on any thread. */
public final class ReplicaManager {
    private final ReplicationContext context;
    private final List<Shard> shards;
    private final ShardAssignments assignments;
    private final Scrubber scrubber;
    private final SlowLogDirs slowLogDirs;
    private final IntegrityStats integrity = new IntegrityStats();
    private ClusterImage image = ClusterImage.EMPTY;

    public ReplicaManager(ReplicationContext context, List<Loop> loops, LeaderDialers dialers) {
        this.assignments = new ShardAssignments(loops.size());
        this.context = context;
        this.slowLogDirs = new SlowLogDirs(context.store().disk(), context.logDirPools(), loops.get(0));
        var compactionQueue = new CompactionQueue(
                context.cleanerLimits(), Runtime.getRuntime().maxMemory());
        var throttle = new ReplicationThrottle(context.brokerId(), context.balancerBytesPerSecond());
        var moveThrottle =
                new MoveThrottle(loops.get(0), context.moveBytesPerSecond(), context.balancerBytesPerSecond());
        this.shards = IntStream.range(0, loops.size())
                .mapToObj(i -> new Shard(
                        context,
                        i,
                        loops.get(i),
                        assignments,
                        dialers,
                        compactionQueue,
                        throttle,
                        moveThrottle,
                        integrity,
                        slowLogDirs))
                .toList();
        this.scrubber = new Scrubber(shards.get(0), this);
    }

    public List<Shard> shards() {
        return shards;
    }

    public Shard shardOf(TopicPartition name) {
        return shards.get(assignments.shardOf(name));
    }

    /**
     * Brings the replicas in line with an image that has this process registered. Images come in order, from one
     * thread; without a {@code change}, anything may differ.
     */
    public void onImage(ClusterImage newImage, @Nullable MetadataChange change) {
        Set<TopicPartition> touched = change == null ? everything(newImage) : touchedBy(change, newImage);
        boolean brokersChanged =
                change == null || change.records().stream().anyMatch(MetadataRecord.BrokerChanged.class::isInstance);
        boolean backupSwitched = newImage.remote().backups().isEnabled()
                != image.remote().backups().isEnabled();
        boolean isFirst = image.broker(context.brokerId()) == null;
        if (isFirst) {
            expectReplicas(newImage);
        }
        image = newImage;
        deliver(touched, brokersChanged || backupSwitched);
        if (isFirst) {
            scrubber.start();
        }
    }

    public void onDirectoryFailed() {
        shards.forEach(shard -> shard.loop().execute(shard::reconcileAll));
    }

    /** Has the replicas of these topics read their settings again. Call it after {@link #onImage}, on its thread. */
    public void reconfigure(Collection<Topic> topics) {
        var names = new LinkedHashSet<TopicPartition>();
        topics.forEach(topic -> addPartitions(topic, names));
        deliver(names, false);
    }

    /** Serves a follower's replication stream, on the shard that its first message names. */
    public Pipe<FollowerMessage> accept(Pipe<LeaderMessage> out) {
        return new Pipe<>() {
            private @Nullable Pipe<FollowerMessage> served;

            @Override
            public void send(FollowerMessage message) {
                if (served == null) {
                    int index = Math.floorMod(message.getHello().getLeaderShard(), shards.size());
                    served = shards.get(index).serve(message.getHello(), out);
                }
                served.send(message);
            }

            @Override
            public void close() {
                if (served != null) {
                    served.close();
                } else {
                    out.close();
                }
            }
        };
    }

    /**
     * Begins to move a replica to a log directory, or cancels its move if it is there. A replica that is yet to arrive is refused, and created in that directory later.
     *
     * @param pins whether an operator chose the directory
     */
    public CompletableFuture<Outcome<Done>> moveTo(TopicPartition name, Path directory, boolean pins) {
        var result = new CompletableFuture<Outcome<Done>>();
        Shard shard = shardOf(name);
        shard.loop().execute(() -> shard.moveTo(name, directory, pins, result::complete));
        return result;
    }

    /** The bytes that were copied between log directories. */
    public long movedBytes() {
        return shards.get(0).moveThrottle().copiedBytes();
    }

    /** Whether the latest probe found writes in this log directory slow. */
    public boolean isSlow(Path directory) {
        return slowLogDirs.isSlow(directory);
    }

    public LogIntegrity integrity() {
        return integrity.current();
    }

    /** The usage of every replica whose log is open. */
    public CompletableFuture<List<ReplicaUsage>> usage() {
        CompletableFuture<List<ReplicaUsage>> all = CompletableFuture.completedFuture(List.of());
        for (Shard shard : shards) {
            all = all.thenCombine(
                    CompletableFuture.supplyAsync(shard::usage, shard.loop()),
                    (earlier, own) ->
                            Stream.concat(earlier.stream(), own.stream()).toList());
        }
        return all;
    }

    /** One for each broker that follows this one, over all partitions. */
    public CompletableFuture<List<FollowerLag>> followerLags() {
        var byFollower = new ConcurrentHashMap<Integer, FollowerLag>();
        return CompletableFuture.allOf(shards.stream()
                        .map(shard -> CompletableFuture.runAsync(() -> shard.addFollowerLags(byFollower), shard.loop()))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> List.copyOf(byFollower.values()));
    }

    /** Over the partitions that this broker leads. */
    public CompletableFuture<UploadLag> uploadLag() {
        return Futures.map(shards, shard -> CompletableFuture.supplyAsync(shard::uploadLag, shard.loop()))
                .thenApply(lags -> lags.stream().reduce(UploadLag.NONE, UploadLag::and));
    }

    /** Completes when no shard uses a log any more. */
    public CompletableFuture<Void> stop() {
        return CompletableFuture.allOf(shards.stream().map(Shard::stop).toArray(CompletableFuture<?>[]::new))
                .thenCompose(stopped -> scrubber.whenIdle());
    }

    private void expectReplicas(ClusterImage first) {
        for (Topic topic : first.topics()) {
            for (int index : topic.indexesOn(context.brokerId())) {
                context.store().expect(new TopicPartition(topic.name(), index), topic.id());
            }
        }
    }

    private void deliver(Set<TopicPartition> touched, boolean brokersChanged) {
        ClusterImage newImage = image;
        List<List<TopicPartition>> byShard = assignments.hold(touched, newImage);
        for (Shard shard : shards) {
            List<TopicPartition> own = byShard.get(shard.index());
            shard.loop().execute(() -> shard.onImage(newImage, own, brokersChanged));
        }
    }

    /** Includes partitions that are only on disk, because they were deleted while this broker was down. */
    private Set<TopicPartition> everything(ClusterImage newImage) {
        var names = new TreeSet<>(Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition));
        names.addAll(context.store().partitions());
        newImage.topics().forEach(topic -> addPartitions(topic, names));
        return names;
    }

    private Set<TopicPartition> touchedBy(MetadataChange change, ClusterImage newImage) {
        var names = new LinkedHashSet<TopicPartition>();
        for (MetadataRecord record : change.records()) {
            if (record instanceof PartitionChanged changed) {
                Topic topic = newImage.topic(changed.id().topicId());
                if (topic != null && (isReplica(changed.partition()) || isReplica(image.partition(changed.id())))) {
                    names.add(new TopicPartition(topic.name(), changed.id().index()));
                }
            } else if (record instanceof RemoteRecord.RemoteLogChanged changed) {
                Topic topic = newImage.topic(changed.id().topicId());
                if (topic != null && isReplica(newImage.partition(changed.id()))) {
                    names.add(new TopicPartition(topic.name(), changed.id().index()));
                }
            } else if (record instanceof MetadataRecord.TopicDeleted deleted) {
                Topic topic = image.topic(deleted.id());
                if (topic != null) {
                    addPartitions(topic, names);
                }
            }
        }
        return names;
    }

    private void addPartitions(Topic topic, Set<TopicPartition> names) {
        topic.indexesOn(context.brokerId()).forEach(index -> names.add(new TopicPartition(topic.name(), index)));
    }

    private boolean isReplica(@Nullable Partition partition) {
        return partition != null && partition.replicas().contains(context.brokerId());
    }
}
