package io.millrace.core.transactions;

import static java.util.Objects.requireNonNull;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The transactional ids of one partition. It stores each change, and sees to what must follow it in time. */
final class TransactionStore {
    private static final long OVERDUE_REPEAT_MS = 1000;

    private final Journal journal;
    private final Peers peers;
    private final Consumer<Transaction> onOverdue;
    private final Map<String, Transaction> transactions = new HashMap<>();
    private final Map<String, Alarm> deadlines = new HashMap<>();
    private final Map<String, Completion> completions = new HashMap<>();

    TransactionStore(Journal journal, Peers peers, Consumer<Transaction> onOverdue) {
        this.journal = journal;
        this.peers = peers;
        this.onOverdue = onOverdue;
    }

    @Nullable
    Transaction get(String id) {
        return transactions.get(id);
    }

    Collection<Transaction> all() {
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

    /** Carries on with what the last coordinator left unfinished. */
    void resume() {
        List.copyOf(transactions.values()).forEach(this::followUp);
    }

    void save(Transaction transaction) {
        put(transaction);
        journal.write(transaction.id(), Stream.of(TransactionRecords.of(transaction)));
        followUp(transaction);
    }

    /**
     * Holds a call while the id's markers are written, which spares its client a back-off. Returns false if there is
     * nothing to wait for.
     */
    <T> boolean holdWhileEnding(String id, Runnable call, Consumer<Outcome<T>> answer) {
        Completion completion = completions.get(id);
        if (completion != null) {
            completion.hold(
                    call,
                    () -> answer.accept(Outcome.refused(
                            ErrorCode.CONCURRENT_TRANSACTIONS, "The previous transaction is still being ended.")));
        }
        return completion != null;
    }

    void forgetIdleSince(long timeMs) {
        for (Transaction each : List.copyOf(transactions.values())) {
            if (each.state().isIdle() && each.updateMs() <= timeMs) {
                remove(each.id());
                journal.write(each.id(), Stream.of(Entry.erasing(TransactionRecords.key(each.id()))));
            }
        }
    }

    private void put(Transaction transaction) {
        Transaction before = transactions.put(transaction.id(), transaction);
        journal.memory().add(transaction.heapBytes() - (before == null ? 0 : before.heapBytes()));
    }

    private void remove(String id) {
        Transaction before = transactions.remove(id);
        journal.memory().add(before == null ? 0 : -before.heapBytes());
    }

    private void followUp(Transaction transaction) {
        String id = transaction.id();
        if (transaction.state() == TransactionState.ONGOING && !deadlines.containsKey(id)) {
            Alarm deadline = journal.alarm(() -> reportOverdue(id));
            deadlines.put(id, deadline);
            deadline.set(transaction.timeoutMs() - Math.max(0, journal.timeMs() - transaction.startMs()));
        } else if (transaction.state().isPrepared()) {
            Optional.ofNullable(deadlines.remove(id)).ifPresent(Alarm::clear);
            var completion = new Completion(journal, peers, transaction, () -> {
                completions.remove(id);
                save(transaction.completed(journal.timeMs()));
            });
            completions.put(id, completion);
            // A marker must not be written for a decision that could still be lost.
            journal.afterCommit(id, completion::start);
        }
    }

    private void reportOverdue(String id) {
        requireNonNull(deadlines.get(id)).set(OVERDUE_REPEAT_MS);
        onOverdue.accept(requireNonNull(transactions.get(id)));
    }
}
