package io.millrace.core.transactions;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorState;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TransactionSettings;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.runtime.DeadlineTimer;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The transaction state machine for the transactional ids of one {@code __transaction_state} partition. */
final class TransactionCoordinatorState implements CoordinatorState {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionCoordinatorState.class);
    private static final long NO_ID = -1;

    private final CoordinatorLog log;
    private final NodeConfig config;
    private final MarkerChannel channel;
    private final Supplier<CompletableFuture<Outcome<Long>>> producerIds;
    private final TransactionStore store;
    private final CommitHold hold;
    private final DeadlineTimer expiry;
    private long spareProducerId = NO_ID;

    TransactionCoordinatorState(
            CoordinatorLog log,
            NodeConfig config,
            MarkerChannel channel,
            Supplier<CompletableFuture<Outcome<Long>>> producerIds) {
        this.log = log;
        this.config = config;
        this.channel = channel;
        this.producerIds = producerIds;
        this.store = new TransactionStore(log, channel, this::abortTimedOut);
        this.hold = new CommitHold(log, store::isCommitting);
        this.expiry = log.timer(this::expireIds);
    }

    @Override
    public void replay(byte[] key, byte @Nullable [] value, long producerId) {
        store.replay(key, value);
    }

    @Override
    public void onLoaded() {
        store.resume();
        expiry.set(config.get(TransactionSettings.ID_EXPIRATION_CHECK_INTERVAL_MS));
    }

    CoordinatorLog log() {
        return log;
    }

    CommitHold hold() {
        return hold;
    }

    Collection<TransactionMetadata> all() {
        return store.all();
    }

    Outcome<TransactionMetadata> describe(String id) {
        TransactionMetadata known = store.get(id);
        return known == null
                ? Outcome.refused(ErrorCode.TRANSACTIONAL_ID_NOT_FOUND, "There is no such transactional id.")
                : Outcome.ok(known);
    }

    /**
     * Gives the transactional id to the caller, and fences its previous producer. See
     * {@link TransactionCoordinator#init}.
     */
    void init(String id, int timeoutMs, ProducerIdentity expected, Consumer<Outcome<ProducerIdentity>> answer) {
        Runnable retry = () -> init(id, timeoutMs, expected, answer);
        if (store.delayWhileCompleting(id, retry, answer)) {
            return;
        }
        TransactionMetadata known = store.get(id);
        if (known != null && !expected.equals(ProducerIdentity.NONE) && !expected.equals(known.producer())) {
            answer.accept(expected.equals(known.previous()) ? Outcome.ok(known.producer()) : fenced());
            return;
        }
        boolean mayCollideWithLink =
                known != null && ProducerIdRange.isLeftBehind(known.producer().id(), log.image());
        withNextProducer(mayCollideWithLink ? null : known, retry, answer, next -> {
            TransactionMetadata initialized =
                    TransactionMetadata.initialized(id, next, expected, timeoutMs, log.timeMs());
            Outcome<Done> room = checkRoom(known, initialized);
            if (!room.isOk()) {
                answer.accept(room.refusal());
            } else if (known != null && known.state() == TransactionState.ONGOING) {
                store.save(known.prepared(false, next, expected, log.timeMs()));
                retry.run();
            } else {
                store.save(initialized);
                answer.accept(Outcome.ok(next));
            }
        });
    }

    /**
     * Makes sure that the partitions are in the transaction. Its markers will have a later sequence than the response.
     */
    void addPartitions(
            TransactionalWriter writer, Set<PartitionId> partitions, Consumer<Outcome<CoordinatorSequence>> answer) {
        String id = writer.transactionalId();
        Outcome<TransactionMetadata> owned = ownedBy(id, writer.producer());
        if (!owned.isOk()) {
            answer.accept(owned.refusal());
            return;
        }
        TransactionMetadata known = owned.value();
        if (known.state() != TransactionState.ONGOING || !known.partitions().containsAll(partitions)) {
            if (!writer.addsPartitions()) {
                answer.accept(Outcome.refused(
                        ErrorCode.TRANSACTION_ABORTABLE, "The partition was not added to the transaction."));
                return;
            }
            if (store.delayWhileCompleting(id, () -> addPartitions(writer, partitions, answer), answer)) {
                return;
            }
            // A partition that is not in the image yet would later be taken for a deleted one, and get no marker.
            if (partitions.stream().anyMatch(each -> log.image().partition(each) == null)) {
                answer.accept(Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "The coordinator does not know the partition."));
                return;
            }
            TransactionMetadata extended = known.withPartitions(partitions, log.timeMs());
            Outcome<Done> room = checkRoom(known, extended);
            if (!room.isOk()) {
                answer.accept(room.refusal());
                return;
            }
            store.save(extended);
        }
        answer.accept(Outcome.ok(channel.nextSequence()));
    }

    /** Responds with the producer for the next transaction, which differs from this one if {@code bumpsEpoch}. */
    void end(
            String id,
            ProducerIdentity producer,
            boolean commit,
            boolean bumpsEpoch,
            Consumer<Outcome<ProducerIdentity>> answer) {
        TransactionMetadata last = store.get(id);
        boolean isRepeated = last != null
                && last.state() != TransactionState.EMPTY
                && !producer.equals(ProducerIdentity.NONE)
                && producer.equals(bumpsEpoch ? last.previous() : last.producer());
        if (last != null && isRepeated && last.state() != TransactionState.ONGOING) {
            answer.accept(last.state().hasDecided(commit) ? Outcome.ok(last.producer()) : cannotEnd(last, commit));
            return;
        }
        Outcome<TransactionMetadata> owned = ownedBy(id, producer);
        Runnable retry = () -> end(id, producer, commit, bumpsEpoch, answer);
        if (!owned.isOk()) {
            answer.accept(owned.refusal());
        } else if (!store.delayWhileCompleting(id, retry, answer) && !(commit && hold.delay(retry))) {
            decide(owned.value(), commit, bumpsEpoch, retry, answer);
        }
    }

    private void decide(
            TransactionMetadata known,
            boolean commit,
            boolean bumpsEpoch,
            Runnable retry,
            Consumer<Outcome<ProducerIdentity>> answer) {
        // A producer that adds partitions by writing to them (KIP-890) cannot know whether its transaction has begun,
        // so it may always abort.
        if (known.state() != TransactionState.ONGOING && (commit || !bumpsEpoch)) {
            answer.accept(cannotEnd(known, commit));
        } else if (bumpsEpoch) {
            withNextProducer(known, retry, answer, next -> {
                store.save(known.prepared(commit, next, known.producer(), log.timeMs()));
                answer.accept(Outcome.ok(next));
            });
        } else {
            store.save(known.prepared(commit, known.producer(), ProducerIdentity.NONE, log.timeMs()));
            answer.accept(Outcome.ok(known.producer()));
        }
    }

    private Outcome<Done> checkRoom(@Nullable TransactionMetadata before, TransactionMetadata after) {
        return log.memory()
                .checkGrowth(
                        after.heapBytes() - (before == null ? 0 : before.heapBytes()),
                        before != null,
                        ErrorCode.POLICY_VIOLATION);
    }

    /** If the abort fails, {@link TransactionStore} calls this again. */
    private void abortTimedOut(TransactionMetadata overdue) {
        end(overdue.id(), overdue.producer(), false, true, outcome -> {
            if (outcome.isOk()) {
                LOG.info(
                        "Aborted the transaction of producer {} after its timeout of {} ms",
                        overdue.producer().id(),
                        overdue.timeoutMs());
            }
        });
    }

    private void expireIds() {
        store.expireIdleSince(log.timeMs() - config.get(TransactionSettings.ID_EXPIRATION_MS));
        expiry.set(config.get(TransactionSettings.ID_EXPIRATION_CHECK_INTERVAL_MS));
    }

    /**
     * Passes on the next epoch, or a new producer id. If an id must be fetched first, {@code retry} restarts the
     * request.
     */
    private void withNextProducer(
            @Nullable TransactionMetadata known,
            Runnable retry,
            Consumer<Outcome<ProducerIdentity>> answer,
            Consumer<ProducerIdentity> action) {
        if (known != null && !known.producer().isExhausted()) {
            action.accept(known.producer().inNextEpoch());
        } else if (spareProducerId != NO_ID) {
            var fresh = new ProducerIdentity(spareProducerId, (short) 0);
            spareProducerId = NO_ID;
            action.accept(fresh);
        } else {
            producerIds
                    .get()
                    .thenAccept(fetched -> log.execute(() -> {
                        if (fetched.isOk()) {
                            spareProducerId = fetched.value();
                            retry.run();
                        } else {
                            answer.accept(fetched.refusal());
                        }
                    }));
        }
    }

    private Outcome<TransactionMetadata> ownedBy(String id, ProducerIdentity producer) {
        TransactionMetadata known = store.get(id);
        if (known != null && known.producer().equals(producer)) {
            return Outcome.ok(known);
        }
        return known != null
                        && producer.id() >= 0
                        && (producer.id() == known.producer().id()
                                || producer.id() == known.previous().id())
                ? fenced()
                : Outcome.refused(
                        ErrorCode.INVALID_PRODUCER_ID_MAPPING,
                        "Producer " + producer.id() + " does not have this transactional id, which may have expired.");
    }

    private static <T> Outcome<T> fenced() {
        return Outcome.refused(
                ErrorCode.PRODUCER_FENCED,
                "This producer epoch is fenced: another producer has the transactional id, or a transaction timed out.");
    }

    private static <T> Outcome<T> cannotEnd(TransactionMetadata known, boolean commit) {
        return Outcome.refused(
                ErrorCode.INVALID_TXN_STATE,
                "A transaction in state " + known.state().label() + " cannot " + (commit ? "commit." : "abort."));
    }
}
