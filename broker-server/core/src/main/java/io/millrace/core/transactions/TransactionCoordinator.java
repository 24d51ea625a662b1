package io.millrace.core.transactions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.Coordinator;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRuntime;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.coordinator.ShardOperation;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.proto.Enlist;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TransactionSettings;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The transaction coordinator (KIP-98, KIP-890). A request for a transactional id whose {@code __transaction_state}
 * partition another broker leads gets NOT_COORDINATOR. May be called on any thread.
 */
public final class TransactionCoordinator implements Coordinator {
    private static final int HEAP_PARTS = 10;

    private final NodeConfig config;
    private final CoordinatorContext context;
    private final TransactionRpcs transactionRpcs;
    private final TransactionParticipant participant;
    private final CoordinatorRuntime<TransactionCoordinatorState> runtime;

    /** {@code onMarker} runs on a partition's shard, straight after a marker has been appended to it. */
    public TransactionCoordinator(
            NodeConfig config,
            CoordinatorContext context,
            PeerNetwork network,
            Supplier<CompletableFuture<Outcome<Long>>> producerIds,
            BiConsumer<TopicPartition, Marker> onMarker) {
        this.config = config;
        this.context = context;
        this.transactionRpcs = new TransactionRpcs(context.brokerId(), network, this::serve);
        this.participant = new TransactionParticipant(context, transactionRpcs, onMarker);
        this.runtime = new CoordinatorRuntime<>(
                topic(config),
                context,
                new CoordinatorMemory(
                        "transactions",
                        "transactional ids",
                        Runtime.getRuntime().maxMemory() / HEAP_PARTS),
                (log, handle) -> new TransactionCoordinatorState(
                        log, config, new RemoteMarkerChannel(transactionRpcs, handle), producerIds));
    }

    public TransactionParticipant participant() {
        return participant;
    }

    /** The id of the broker that coordinates the transactional id. */
    public CompletableFuture<Outcome<Integer>> findCoordinator(String id) {
        return runtime.findCoordinator(id);
    }

    /**
     * InitProducerId. The id's previous producer is fenced, and its open transaction is aborted first.
     *
     * @param expected the caller's id and epoch if it is recovering from an error (KIP-360); else
     *     {@link ProducerIdentity#NONE}
     */
    public CompletableFuture<Outcome<ProducerIdentity>> init(String id, int timeoutMs, ProducerIdentity expected) {
        int maxTimeoutMs = config.get(TransactionSettings.MAX_TIMEOUT_MS);
        if (timeoutMs <= 0 || timeoutMs > maxTimeoutMs) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_TRANSACTION_TIMEOUT,
                    "The transaction timeout must be from 1 to " + TransactionSettings.MAX_TIMEOUT_MS + ", "
                            + maxTimeoutMs + "."));
        }
        return write(id, (state, answer) -> state.init(id, timeoutMs, expected, answer));
    }

    /** Adds the partitions to the writer's transaction. If the writer may not add any, verifies that they are in it. */
    public CompletableFuture<Outcome<Done>> addPartitions(TransactionalWriter writer, Set<PartitionId> partitions) {
        return addOrVerify(writer, partitions).thenApply(outcome -> outcome.map(sequence -> Done.DONE));
    }

    /**
     * EndTxn. Succeeds once the decision has committed; the markers follow. Returns the producer for the next
     * transaction.
     *
     * @param bumpsEpoch gives each transaction its own epoch (KIP-890), so that no delayed request can reach the next
     */
    public CompletableFuture<Outcome<ProducerIdentity>> end(
            String id, ProducerIdentity producer, boolean commit, boolean bumpsEpoch) {
        return write(id, (state, answer) -> state.end(id, producer, commit, bumpsEpoch, answer));
    }

    public CompletableFuture<Outcome<TransactionMetadata>> describe(String id) {
        return checkId(id).then(() -> runtime.query(id, (state, answer) -> answer.accept(state.describe(id))));
    }

    /** ListTransactions: the matching transactions that this broker coordinates. */
    public CompletableFuture<Outcome<List<TransactionMetadata>>> list(TransactionFilter filter) {
        long nowMs = context.clock().millis();
        Function<TransactionCoordinatorState, List<TransactionMetadata>> read = state ->
                state.all().stream().filter(each -> filter.matches(each, nowMs)).toList();
        return filter.idPattern().isEmpty()
                ? runtime.collect(read)
                : runtime.collect(read, all -> filter.matchIds(all, context.clock()));
    }

    /** See {@link CommitHold#begin}. */
    public CompletableFuture<Outcome<Done>> holdCommits(int partition, long cutId) {
        return runtime.callPartition(partition, (state, answer) -> state.hold().begin(cutId, answer));
    }

    /** See {@link CommitHold#end}. */
    public CompletableFuture<Outcome<Done>> releaseCommits(int partition, long cutId) {
        return runtime.callPartition(
                partition, (state, answer) -> answer.accept(state.hold().end(cutId)));
    }

    @Override
    public CoordinatorRuntime<?> runtime() {
        return runtime;
    }

    private CompletableFuture<Outcome<CoordinatorSequence>> serve(PeerCall call) {
        if (call.hasWriteMarker()) {
            return participant.writeMarker(call.getWriteMarker());
        }
        Enlist addPartitions = call.getEnlist();
        return addOrVerify(
                new TransactionalWriter(
                        addPartitions.getTransactionalId(),
                        ProducerIdentity.of(addPartitions.getProducer()),
                        !addPartitions.getVerifyOnly()),
                ProtoValues.partitions(addPartitions.getPartitionsList()));
    }

    private CompletableFuture<Outcome<CoordinatorSequence>> addOrVerify(
            TransactionalWriter writer, Set<PartitionId> partitions) {
        String id = writer.transactionalId();
        if (writer.addsPartitions()) {
            return write(id, (state, answer) -> state.addPartitions(writer, partitions, answer));
        }
        // The partition leader can tell a stale verification by its CoordinatorSequence, so a successful one needs no
        // leadership check. That saves a write for each partition.
        return call(
                id,
                (state, answer) -> state.addPartitions(
                        writer,
                        partitions,
                        outcome -> (outcome.isOk() ? answer : state.log().afterLeadershipCheck(id, answer))
                                .accept(outcome)));
    }

    /**
     * Confirms leadership before responding. Without epoch bumps, a deposed coordinator could mistake a request for a
     * retry from the previous transaction.
     */
    private <T> CompletableFuture<Outcome<T>> write(
            String id, ShardOperation<TransactionCoordinatorState, T> operation) {
        return call(id, (state, answer) -> {
            Outcome<Done> writable = state.log().checkWritable();
            if (writable.isOk()) {
                operation.run(state, state.log().afterLeadershipCheck(id, answer));
            } else {
                answer.accept(writable.refusal());
            }
        });
    }

    private <T> CompletableFuture<Outcome<T>> call(
            String id, ShardOperation<TransactionCoordinatorState, T> operation) {
        return checkId(id).then(() -> runtime.call(id, operation));
    }

    private static Outcome<Done> checkId(String id) {
        return id.isEmpty() || !RecordFields.fits(id)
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
