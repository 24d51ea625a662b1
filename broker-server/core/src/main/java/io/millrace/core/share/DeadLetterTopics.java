package io.millrace.core.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.UnsafeByteOperations;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.call.CallScope;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.settings.ShareSettings;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Checks a group's dead letter topic, and appends to it wherever its leader is. Thread-safe. */
public final class DeadLetterTopics {
    private static final int TIMEOUT_MS = 10_000;

    /** Bounds the batches of dead letters that a broker has on its heap. */
    private static final int MAX_WRITES = 16;

    private final ConfigCache configs;
    private final LeaderRouter leaders;
    private final PeerNetwork peers;
    private final Function<String, CompletableFuture<Outcome<Topic>>> create;
    private final ConcurrencyLimit writes = new ConcurrencyLimit(MAX_WRITES);

    public DeadLetterTopics(
            ConfigCache configs,
            LeaderRouter leaders,
            PeerNetwork peers,
            Function<String, CompletableFuture<Outcome<Topic>>> create) {
        this.configs = configs;
        this.leaders = leaders;
        this.peers = peers;
        this.create = create;
    }

    /**
     * No principal writes a dead letter, so the topic's name and setting are all that keep whoever may configure a group
     * from writing to any topic.
     */
    CompletableFuture<Outcome<Topic>> find(String name, ClusterImage image) {
        String prefix = configs.node().get(ShareSettings.DEAD_LETTER_PREFIX);
        Topic topic = image.topic(name);
        if (!name.startsWith(prefix)) {
            return unfit("Its name does not begin with " + Text.quote(prefix) + ", the "
                    + ShareSettings.DEAD_LETTER_PREFIX + ".");
        }
        if (topic == null) {
            return configs.node().get(ShareSettings.CREATE_DEAD_LETTER_TOPICS)
                    ? create.apply(name)
                    : unfit("It does not exist.");
        }
        return configs.effectiveFor(topic).takesDeadLetters()
                ? completedFuture(Outcome.ok(topic))
                : unfit("Its errors.deadletterqueue.group.enable is false.");
    }

    /** Runs the write on the loop when its turn has come. */
    CompletableFuture<Outcome<Done>> inTurn(Loop loop, Supplier<CompletableFuture<Outcome<Done>>> write) {
        return writes.submit(() -> CompletableFuture.supplyAsync(write, loop).thenCompose(Function.identity()));
    }

    /** Call it on the source's shard. Succeeds once the batch has committed. */
    CompletableFuture<Outcome<Done>> append(LedPartition source, Topic topic, RecordBatch batch) {
        CallScope scope = peers.backgroundScope(source.loop());
        var target = new PartitionId(topic.id(), source.id().index() % topic.partitionCount());
        var write = new BatchWrite(target, UnsafeByteOperations.unsafeWrap(batch.bytes()), Acks.ALL, "");
        return leaders.append(scope, write, scope.after(TIMEOUT_MS), false)
                .thenApply(appended -> appended.and(Done.OK));
    }

    private static CompletableFuture<Outcome<Topic>> unfit(String reason) {
        return completedFuture(Outcome.refused(ErrorCode.INVALID_CONFIG, reason));
    }
}
