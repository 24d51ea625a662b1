package io.millrace.core.transactions;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.CoordinatedState;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TransactionSettings;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rules for one partition's transactional ids: who may begin, extend and end a transaction. */
final class TransactionDecisions implements CoordinatedState {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionDecisions.class);
    private static final long NO_ID = -1;

    private final Journal journal;
    private final NodeConfig config;
    private final Peers peers;
    private final Supplier<CompletableFuture<Outcome<Long>>> producerIds;
    private final TransactionStore store;
    private final Alarm expiry;
    private long spareProducerId = NO_ID;

    TransactionDecisions(
            Journal journal, NodeConfig config, Peers peers, Supplier<CompletableFuture<Outcome<Long>>> producerIds) {
        this.journal = journal;
        this.config = config;
        this.peers = peers;
        this.producerIds = producerIds;
        this.store = new TransactionStore(journal, peers, this::abortOverdue);
        this.expiry = journal.alarm(this::forgetUnused);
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

    Journal journal() {
        return journal;
    }

    Collection<Transaction> all() {
        return store.all();
    }

    Outcome<Transaction> describe(String id) {
        Transaction known = store.get(id);
        return known == null
                ? Outcome.refused(ErrorCode.TRANSACTIONAL_ID_NOT_FOUND, "There is no such transactional id.")
                : Outcome.ok(known);
    }

    /** Gives the id to the caller, and fences whoever had it. {@code claimed} is the caller's, if it has one. */
    void init(String id, int timeoutMs, Producer claimed, Consumer<Outcome<Producer>> answer) {
        Runnable again = () -> init(id, timeoutMs, claimed, answer);
        if (store.holdWhileEnding(id, again, answer)) {
            return;
        }
        Transaction known = store.get(id);
        if (known != null && !claimed.equals(Producer.NONE) && !claimed.equals(known.producer())) {
            answer.accept(claimed.equals(known.previous()) ? Outcome.ok(known.producer()) : fenced());
            return;
        }
        withSuccessor(known, again, answer, next -> {
            Transaction initialised = Transaction.initialised(id, next, claimed, timeoutMs, journal.timeMs());
            Outcome<Done> room = checkRoom(known, initialised);
            if (!room.isOk()) {
                answer.accept(room.refusal());
            } else if (known != null && known.state() == TransactionState.ONGOING) {
                store.save(known.prepared(false, next, claimed, journal.timeMs()));
                again.run();
            } else {
                store.save(initialised);
                answer.accept(Outcome.ok(next));
            }
        });
    }

    /** Makes sure that the partitions are in the transaction. Its markers will be stamped later than the answer. */
    void enlist(Writer writer, Set<PartitionId> partitions, Consumer<Outcome<Stamp>> answer) {
        String id = writer.transactionalId();
        Outcome<Transaction> owned = ownedBy(id, writer.producer());
        if (!owned.isOk()) {
            answer.accept(owned.refusal());
            return;
        }
        Transaction known = owned.value();
        if (known.state() != TransactionState.ONGOING || !known.partitions().containsAll(partitions)) {
            if (!writer.addsPartitions()) {
                answer.accept(Outcome.refused(
                        ErrorCode.TRANSACTION_ABORTABLE, "The partition was not added to the transaction."));
                return;
            }
            if (store.holdWhileEnding(id, () -> enlist(writer, partitions, answer), answer)) {
                return;
            }
            // A partition that is not in the image would later pass for a deleted one, and get no marker.
            if (partitions.stream().anyMatch(each -> journal.image().partition(each) == null)) {
                answer.accept(Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "The coordinator does not know the partition."));
                return;
            }
            Transaction extended = known.including(partitions, journal.timeMs());
            Outcome<Done> room = checkRoom(known, extended);
            if (!room.isOk()) {
                answer.accept(room.refusal());
                return;
            }
            store.save(extended);
        }
        answer.accept(Outcome.ok(peers.nextStamp(journal.seat())));
    }

    /** Answers with the producer of the next transaction, which differs if {@code bumpsEpoch}. */
    void end(String id, Producer producer, boolean commit, boolean bumpsEpoch, Consumer<Outcome<Producer>> answer) {
        Transaction last = store.get(id);
        boolean isRepeated = last != null
                && last.state() != TransactionState.EMPTY
                && !producer.equals(Producer.NONE)
                && producer.equals(bumpsEpoch ? last.previous() : last.producer());
        if (last != null && isRepeated && last.state() != TransactionState.ONGOING) {
            answer.accept(last.state().hasDecided(commit) ? Outcome.ok(last.producer()) : cannotEnd(last, commit));
            return;
        }
        Outcome<Transaction> owned = ownedBy(id, producer);
        Runnable again = () -> end(id, producer, commit, bumpsEpoch, answer);
        if (!owned.isOk()) {
            answer.accept(owned.refusal());
        } else if (!store.holdWhileEnding(id, again, answer)) {
            decide(owned.value(), commit, bumpsEpoch, again, answer);
        }
    }

    private void decide(
            Transaction known, boolean commit, boolean bumpsEpoch, Runnable again, Consumer<Outcome<Producer>> answer) {
        // A producer that adds partitions by writing cannot know whether one was added, so it may always abort.
        if (known.state() != TransactionState.ONGOING && (commit || !bumpsEpoch)) {
            answer.accept(cannotEnd(known, commit));
        } else if (bumpsEpoch) {
            withSuccessor(known, again, answer, next -> {
                store.save(known.prepared(commit, next, known.producer(), journal.timeMs()));
                answer.accept(Outcome.ok(next));
            });
        } else {
            store.save(known.prepared(commit, known.producer(), Producer.NONE, journal.timeMs()));
            answer.accept(Outcome.ok(known.producer()));
        }
    }

    private Outcome<Done> checkRoom(@Nullable Transaction before, Transaction after) {
        return journal.memory()
                .checkGrowth(
                        after.heapBytes() - (before == null ? 0 : before.heapBytes()),
                        before != null,
                        ErrorCode.POLICY_VIOLATION);
    }

    /** If it cannot be done now, the store asks again. */
    private void abortOverdue(Transaction overdue) {
        end(overdue.id(), overdue.producer(), false, true, outcome -> {
            if (outcome.isOk()) {
                LOG.info(
                        "Aborted the transaction of producer {} after its time-out of {} ms",
                        overdue.producer().id(),
                        overdue.timeoutMs());
            }
        });
    }

    private void forgetUnused() {
        store.forgetIdleSince(journal.timeMs() - config.get(TransactionSettings.ID_EXPIRATION_MS));
        expiry.set(config.get(TransactionSettings.ID_EXPIRATION_CHECK_INTERVAL_MS));
    }

    /** Goes on with the next epoch, or with a new producer id. If one must be fetched, the call starts again. */
    private void withSuccessor(
            @Nullable Transaction known,
            Runnable again,
            Consumer<Outcome<Producer>> answer,
            Consumer<Producer> sequel) {
        if (known != null && !known.producer().isExhausted()) {
            sequel.accept(known.producer().inNextEpoch());
        } else if (spareProducerId != NO_ID) {
            var fresh = new Producer(spareProducerId, (short) 0);
            spareProducerId = NO_ID;
            sequel.accept(fresh);
        } else {
            producerIds
                    .get()
                    .thenAccept(fetched -> journal.execute(() -> {
                        if (fetched.isOk()) {
                            spareProducerId = fetched.value();
                            again.run();
                        } else {
                            answer.accept(fetched.refusal());
                        }
                    }));
        }
    }

    private Outcome<Transaction> ownedBy(String id, Producer producer) {
        Transaction known = store.get(id);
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
                "This producer epoch is over: another producer has the transactional id, or a transaction timed out.");
    }

    private static <T> Outcome<T> cannotEnd(Transaction known, boolean commit) {
        return Outcome.refused(
                ErrorCode.INVALID_TXN_STATE,
                "A transaction in state " + known.state().label() + " cannot " + (commit ? "commit." : "abort."));
    }
}
