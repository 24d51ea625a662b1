package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.runtime.Dialer;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.Pipe;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.storage.ActiveProducer;
import io.millrace.storage.IoTask;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop and the replicas that it alone changes. Apart from {@link #loop}, call it only on that loop. */
public final class Shard {
    private final ReplicationContext context;
    private final Loop loop;
    private final CompactionTurns compactionTurns;
    private final Throttle throttle;
    private final IntegrityStats integrity;
    private final Ticker ticker;
    private final NewsOutbox news;
    private final StandingFetches fetches;
    private final Map<TopicPartition, Replica> replicas = new LinkedHashMap<>();
    private final List<FollowerStream> followerStreams = new ArrayList<>();
    private ClusterImage image = ClusterImage.EMPTY;
    private boolean stopped;

    Shard(
            ReplicationContext context,
            Loop loop,
            Dialer<FollowerMessage, LeaderMessage> dialer,
            CompactionTurns compactionTurns,
            Throttle throttle,
            IntegrityStats integrity) {
        this.integrity = integrity;
        this.throttle = throttle;
        this.compactionTurns = compactionTurns;
        this.context = context;
        this.loop = loop;
        this.ticker = new Ticker(loop);
        this.news = new NewsOutbox(loop, context.controller());
        this.fetches = new StandingFetches(context, loop, dialer);
    }

    public Loop loop() {
        return loop;
    }

    /** The partition's leader, if it is here and in the epoch that the caller expects; -1 expects any. */
    public Outcome<Leader> leader(TopicPartition name, UUID topicId, int leaderEpoch) {
        Replica replica = replicas.get(name);
        return replica == null ? Replica.notLeader(name) : replica.leader(topicId, leaderEpoch);
    }

    /** Like {@link #leader}, but waits for a log that is being created. Actions keep their order. */
    public void withLeader(TopicPartition name, UUID topicId, int leaderEpoch, Consumer<Outcome<Leader>> action) {
        Replica replica = replicas.get(name);
        if (replica == null) {
            action.accept(Replica.notLeader(name));
        } else {
            replica.whenSettled(() -> action.accept(replica.leader(topicId, leaderEpoch)));
        }
    }

    /** The producers that the replica here remembers, whether it leads or follows. */
    public void withProducers(TopicPartition name, UUID topicId, Consumer<Outcome<List<ActiveProducer>>> action) {
        Replica replica = replicas.get(name);
        if (replica == null) {
            action.accept(Replica.notHere(name));
        } else {
            replica.whenSettled(() -> action.accept(replica.producers(topicId)));
        }
    }

    /** Runs a blocking task on the I/O pool, then the sequel here, with the failure if there was one. */
    public void offload(IoTask task, Consumer<Optional<IOException>> sequel) {
        context.io().execute(() -> runBlocking(task, sequel));
    }

    void runBlocking(IoTask task, Consumer<Optional<IOException>> sequel) {
        try {
            task.run();
            loop.execute(() -> sequel.accept(Optional.empty()));
        } catch (IOException e) {
            loop.execute(() -> sequel.accept(Optional.of(e)));
        } catch (RuntimeException | Error e) {
            context.onFatal().accept(e);
        }
    }

    ReplicationContext context() {
        return context;
    }

    public ClusterImage image() {
        return image;
    }

    Ticker ticker() {
        return ticker;
    }

    CompactionTurns compactionTurns() {
        return compactionTurns;
    }

    Throttle throttle() {
        return throttle;
    }

    IntegrityStats integrity() {
        return integrity;
    }

    @Nullable
    Replica replica(TopicPartition name) {
        return replicas.get(name);
    }

    List<ReplicaUsage> usage() {
        return replicas.values().stream()
                .map(Replica::usage)
                .filter(Objects::nonNull)
                .toList();
    }

    NewsOutbox news() {
        return news;
    }

    StandingFetches fetches() {
        return fetches;
    }

    boolean isStopped() {
        return stopped;
    }

    void onImage(ClusterImage newImage, List<TopicPartition> touched, boolean brokersChanged) {
        if (stopped) {
            return;
        }
        image = newImage;
        touched.forEach(name -> replicas.computeIfAbsent(name, key -> new Replica(this, key)));
        if (brokersChanged) {
            followerStreams.stream()
                    .filter(stream -> !isCurrent(stream.hello()))
                    .toList()
                    .forEach(FollowerStream::close);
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
        var stream = new FollowerStream(this, hello, out);
        loop.execute(() -> {
            if (stopped || !isCurrent(hello)) {
                stream.close(); // If this image is the older one, the follower's next try will do.
            } else {
                followerStreams.add(stream);
            }
        });
        return Pipe.into(loop, stream::onMessage, stream::close);
    }

    /** Followers may have learnt of the election first, and be waiting. */
    void onNewLeader(Leader leader) {
        followerStreams.forEach(stream -> stream.offer(leader));
    }

    void forget(FollowerStream stream) {
        followerStreams.remove(stream);
    }

    void forget(TopicPartition name, Replica replica) {
        replicas.remove(name, replica);
    }

    /** Called on any thread. */
    CompletableFuture<Void> stop() {
        return CompletableFuture.supplyAsync(
                        () -> {
                            stopped = true;
                            List.copyOf(followerStreams).forEach(FollowerStream::close);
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
