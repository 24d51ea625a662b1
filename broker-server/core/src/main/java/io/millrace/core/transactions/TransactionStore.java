package io.millrace.core.transactions;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.runtime.DeadlineTimer;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The transactional ids of one partition. It stores each change, runs transaction timeouts and starts the markers. */
final class TransactionStore {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionStore.class);

    private static final long OVERDUE_REPEAT_MS = 1000;

    private final CoordinatorLog log;
    private final MarkerChannel channel;
    private final Consumer<TransactionMetadata> onOverdue;
    private final Map<String, TransactionMetadata> transactions = new HashMap<>();
    private final Map<String, DeadlineTimer> deadlines = new HashMap<>();
    private final Map<String, MarkerSender> markerSenders = new HashMap<>();

    TransactionStore(CoordinatorLog log, MarkerChannel channel, Consumer<TransactionMetadata> onOverdue) {
        this.log = log;
        this.channel = channel;
        this.onOverdue = onOverdue;
    }

    @Nullable
    TransactionMetadata get(String id) {
        return transactions.get(id);
    }

    Collection<TransactionMetadata> all() {
        return Collections.unmodifiableCollection(transactions.values());
    }

    void replay(byte[] key, byte @Nullable [] value) {
        String id = TransactionRecords.idIn(key);
        if (value == null) {
            remove(id);
        } else {
            put(TransactionRecords.read(id, value));
        }
    }

    /** After loading, restarts the timeouts and markers that the previous coordinator left unfinished. */
    void resume() {
        List.copyOf(transactions.values()).forEach(this::followUp);
    }

    void save(TransactionMetadata transaction) {
        TransactionMetadata before = transactions.get(transaction.id());
        if (before != null) {
            before.checkTransitionTo(transaction);
        }
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "Transaction {} goes from {} to {}, with producer {} in epoch {} and {} partition(s)",
                    Text.quote(transaction.id()),
                    before == null ? "nothing" : before.state(),
                    transaction.state(),
                    transaction.producer().id(),
                    transaction.producer().epoch(),
                    transaction.partitions().size());
        }
        put(transaction);
        log.write(transaction.id(), Stream.of(TransactionRecords.of(transaction)));
        followUp(transaction);
    }

    /**
     * Delays a request while the id's markers are written, which spares the client a backoff after
     * CONCURRENT_TRANSACTIONS. Returns false if there is nothing to wait for.
     */
    <T> boolean delayWhileCompleting(String id, Runnable call, Consumer<Outcome<T>> answer) {
        MarkerSender sender = markerSenders.get(id);
        if (sender != null) {
            sender.delay(
                    call,
                    () -> answer.accept(Outcome.refused(
                            ErrorCode.CONCURRENT_TRANSACTIONS, "The previous transaction is still being ended.")));
        }
        return sender != null;
    }

    /** Whether a transaction's commit has been decided, and some of its markers may be missing. */
    boolean isCommitting() {
        return markerSenders.keySet().stream()
                .anyMatch(id -> requireNonNull(transactions.get(id)).state().hasDecided(true));
    }

    void expireIdleSince(long timeMs) {
        for (TransactionMetadata each : List.copyOf(transactions.values())) {
            if (each.state().isIdle() && each.updateMs() <= timeMs) {
                remove(each.id());
                log.write(each.id(), Stream.of(CoordinatorRecord.tombstone(TransactionRecords.key(each.id()))));
            }
        }
    }

    private void put(TransactionMetadata transaction) {
        TransactionMetadata before = transactions.put(transaction.id(), transaction);
        log.memory().add(transaction.heapBytes() - (before == null ? 0 : before.heapBytes()));
    }

    private void remove(String id) {
        TransactionMetadata before = transactions.remove(id);
        log.memory().add(before == null ? 0 : -before.heapBytes());
    }

    private void followUp(TransactionMetadata transaction) {
        String id = transaction.id();
        if (transaction.state() == TransactionState.ONGOING && !deadlines.containsKey(id)) {
            DeadlineTimer deadline = log.timer(() -> reportOverdue(id));
            deadlines.put(id, deadline);
            deadline.set(transaction.timeoutMs() - Math.max(0, log.timeMs() - transaction.startMs()));
        } else if (transaction.state().isPrepared()) {
            Optional.ofNullable(deadlines.remove(id)).ifPresent(DeadlineTimer::cancel);
            var sender = new MarkerSender(log, channel, transaction, () -> {
                markerSenders.remove(id);
                save(transaction.completed(log.timeMs()));
            });
            markerSenders.put(id, sender);
            // A marker must not be written for a decision that could still be lost.
            log.afterCommit(id, sender::start);
        }
    }

    private void reportOverdue(String id) {
        requireNonNull(deadlines.get(id)).set(OVERDUE_REPEAT_MS);
        onOverdue.accept(requireNonNull(transactions.get(id)));
    }
}
