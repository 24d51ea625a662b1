package io.millrace.core.transactions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.coordinator.Action;
import io.millrace.core.coordinator.Coordinator;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.Enlist;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TransactionSettings;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.runtime.Pipe;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The transactional ids that this broker coordinates. Others get NOT_COORDINATOR. May be called on any thread. */
public final class Transactions {
    private static final int HEAP_PARTS = 10;

    private final NodeConfig config;
    private final CoordinatorContext context;
    private final Peers peers;
    private final Participants participants;
    private final Coordinator<TransactionDecisions> coordinator;

    /** {@code onMarker} runs on a partition's shard, straight after a marker has been appended to it. */
    public Transactions(
            NodeConfig config,
            CoordinatorContext context,
            PeerNetwork network,
            Supplier<CompletableFuture<Outcome<Long>>> producerIds,
            BiConsumer<TopicPartition, Marker> onMarker) {
        this.config = config;
        this.context = context;
        this.peers = new Peers(context.brokerId(), network, this::serve);
        this.participants = new Participants(context, peers, onMarker);
        this.coordinator = new Coordinator<>(
                topic(config),
                context,
                new StateMemory("transactional ids", Runtime.getRuntime().maxMemory() / HEAP_PARTS),
                journal -> new TransactionDecisions(journal, config, peers, producerIds));
    }

    public Participants participants() {
        return participants;
    }

    /** The id of the broker that coordinates it. */
    public CompletableFuture<Outcome<Integer>> locate(String id) {
        return coordinator.locate(id);
    }

    /**
     * Starts a producer under this id. Whoever had it is fenced, and their open transaction is aborted first.
     *
     * @param claimed what the caller had, if it is carrying on after an error; else {@link Producer#NONE}
     */
    public CompletableFuture<Outcome<Producer>> init(String id, int timeoutMs, Producer claimed) {
        int maxTimeoutMs = config.get(TransactionSettings.MAX_TIMEOUT_MS);
        if (timeoutMs <= 0 || timeoutMs > maxTimeoutMs) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_TRANSACTION_TIMEOUT,
                    "The time-out must be from 1 to " + TransactionSettings.MAX_TIMEOUT_MS + ", " + maxTimeoutMs
                            + "."));
        }
        return decide(id, (state, answer) -> state.init(id, timeoutMs, claimed, answer));
    }

    /** Adds the partitions to the writer's transaction or, if it may not add any, checks that they are in it. */
    public CompletableFuture<Outcome<Done>> enlist(Writer writer, Set<PartitionId> partitions) {
        return stamp(writer, partitions).thenApply(outcome -> outcome.map(stamp -> Done.DONE));
    }

    /**
     * Succeeds once the decision is durable; the markers follow. Gives the producer for the next transaction.
     *
     * @param bumpsEpoch gives each transaction an epoch of its own (KIP-890), so that no late call can reach the next
     */
    public CompletableFuture<Outcome<Producer>> end(String id, Producer producer, boolean commit, boolean bumpsEpoch) {
        return decide(id, (state, answer) -> state.end(id, producer, commit, bumpsEpoch, answer));
    }

    public CompletableFuture<Outcome<Transaction>> describe(String id) {
        return checkId(id).then(() -> coordinator.query(id, (state, answer) -> answer.accept(state.describe(id))));
    }

    /** Only this broker's. */
    public CompletableFuture<Outcome<List<Transaction>>> list(TransactionFilter filter) {
        long nowMs = context.clock().millis();
        Function<TransactionDecisions, List<Transaction>> question = state ->
                state.all().stream().filter(each -> filter.admits(each, nowMs)).toList();
        return filter.idPattern().isEmpty()
                ? coordinator.collect(question)
                : coordinator.collect(question, all -> filter.match(all, context.clock()));
    }

    public StateMemory memory() {
        return coordinator.memory();
    }

    /** Serves another broker's stream of calls. */
    public Pipe<PeerCalls> acceptPeer(Pipe<PeerAnswers> out) {
        return peers.accept(out);
    }

    public void onImage(ClusterImage image, @Nullable MetadataChange change) {
        coordinator.onImage(image, change);
    }

    private CompletableFuture<Outcome<Stamp>> serve(PeerCall call) {
        if (call.hasWriteMarker()) {
            return participants.write(call.getWriteMarker());
        }
        Enlist enlist = call.getEnlist();
        return stamp(
                new Writer(enlist.getTransactionalId(), Producer.of(enlist.getProducer()), !enlist.getVerifyOnly()),
                Stored.partitions(enlist.getPartitionsList()));
    }

    private CompletableFuture<Outcome<Stamp>> stamp(Writer writer, Set<PartitionId> partitions) {
        String id = writer.transactionalId();
        if (writer.addsPartitions()) {
            return decide(id, (state, answer) -> state.enlist(writer, partitions, answer));
        }
        // A leader can tell from the stamp whether consent is out of date, which saves a write for each partition.
        return call(
                id,
                (state, answer) -> state.enlist(
                        writer,
                        partitions,
                        outcome -> (outcome.isOk() ? answer : state.journal().confirming(id, answer)).accept(outcome)));
    }

    /** Under the old protocol, a deposed coordinator could take a call for a repeat of the last transaction's. */
    private <T> CompletableFuture<Outcome<T>> decide(String id, Action<TransactionDecisions, T> action) {
        return call(id, (state, answer) -> {
            Outcome<Done> writable = state.journal().checkWritable();
            if (writable.isOk()) {
                action.run(state, state.journal().confirming(id, answer));
            } else {
                answer.accept(writable.refusal());
            }
        });
    }

    private <T> CompletableFuture<Outcome<T>> call(String id, Action<TransactionDecisions, T> action) {
        return checkId(id).then(() -> coordinator.call(id, action));
    }

    private static Outcome<Done> checkId(String id) {
        return id.isEmpty() || !Fields.fits(id)
                ? Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "A transactional id has 1 to " + Short.MAX_VALUE + " bytes.")
                : Done.OK;
    }

    private static InternalTopic topic(NodeConfig config) {
        return new InternalTopic(
                InternalTopic.TRANSACTIONS,
                config.get(TransactionSettings.TOPIC_PARTITIONS),
                config.get(TransactionSettings.TOPIC_REPLICATION_FACTOR),
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "unclean.leader.election.enable",
                        "false",
                        "min.insync.replicas",
                        config.get(TransactionSettings.TOPIC_MIN_ISR).toString(),
                        "segment.bytes",
                        config.get(TransactionSettings.TOPIC_SEGMENT_BYTES).toString()));
    }
}
