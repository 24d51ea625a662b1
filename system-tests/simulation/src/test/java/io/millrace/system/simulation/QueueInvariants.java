package io.millrace.system.simulation;

import static io.millrace.core.share.AcknowledgeType.ACCEPT;
import static io.millrace.core.share.AcknowledgeType.REJECT;
import static io.millrace.core.share.AcknowledgeType.RELEASE;
import static io.millrace.core.share.AcknowledgeType.RENEW;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.DeadLetterHeaders;
import io.millrace.records.LogRecord;
import io.millrace.system.simulation.QueueHistory.Trait;
import io.millrace.system.simulation.QueueLedger.Answer;
import io.millrace.system.simulation.QueueLedger.Call;
import io.millrace.system.simulation.QueueLedger.Delivery;
import io.millrace.system.simulation.QueueLedger.Trail;
import io.millrace.system.simulation.SimLogContents.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What a share group promises for one partition, checked against its log and the {@link QueueLedger}. A call takes effect
 * at some moment between its start and its end, so a rule is broken only if no such moment would satisfy it.
 */
final class QueueInvariants {
    private static final short SHARE_PARTITION_KEY_TYPE = 1005;

    private final Set<Trait> traits;
    private final int partition;
    private final QueueLedger ledger;

    /** The records that the group is to get, by offset. */
    private final NavigableMap<Long, Entry> due = new TreeMap<>();

    QueueInvariants(Set<Trait> traits, int partition, QueueLedger ledger, SimLogContents log) {
        this.traits = traits;
        this.partition = partition;
        this.ledger = ledger;
        log.entries().stream()
                .filter(entry -> !entry.isAborted() || !traits.contains(Trait.READ_COMMITTED))
                .forEach(entry -> due.put(entry.record().offset(), entry));
    }

    long lastDueOffset() {
        return due.lastKey();
    }

    /** {@code state} is the group's partition of {@code __consumer_offsets}. */
    void checkDeliveries(SimLogContents state) {
        NavigableSet<Long> loads = loadsIn(state);
        ledger.trails(partition).forEach((offset, trail) -> {
            require(due.containsKey(offset), offset, "was delivered, but is aborted or no record");
            trail.deliveries().forEach(delivery -> checkDelivery(due.get(offset), delivery));
            checkOneHolder(offset, trail, loads);
            checkSettledOnce(offset, trail);
        });
        if (traits.contains(Trait.KEY_ORDERING)) {
            checkKeyOrder();
        }
    }

    /** Call it once the group has finished every record. */
    void checkNoneIsLost(SimLogContents deadLetters) {
        Set<Long> withLetter = deadLetters.entries().stream()
                .map(entry -> checkDeadLetter(entry.record()))
                .collect(Collectors.toSet());
        for (long offset : due.keySet()) {
            boolean isGivenUp = traits.contains(Trait.DEAD_LETTERS)
                    ? withLetter.contains(offset)
                    : mayBeGivenUp(offset, QueueLedger.NEVER);
            require(isGivenUp || mayHaveCounted(ACCEPT, offset, QueueLedger.NEVER), offset, "is lost");
        }
    }

    private void checkDelivery(Entry entry, Delivery delivery) {
        long offset = entry.record().offset();
        require(delivery.record().equals(entry.record()), offset, "was delivered with other contents than the log has");
        require(
                delivery.logEnd() > (traits.contains(Trait.READ_COMMITTED) ? entry.decidedAt() : offset),
                offset,
                "was delivered before it had committed");
        require(
                delivery.count() >= 1 && delivery.count() <= SimQueue.DELIVERY_LIMIT,
                offset,
                "has an impossible delivery count");
        // A record that was due once stays due, even at a leader whose clock is behind.
        require(
                !traits.contains(Trait.DELAY)
                        || delivery.count() > 1
                        || delivery.call().wallClockMs >= entry.record().timestamp() + SimQueue.DELAY_MS,
                offset,
                "was delivered before its delay had passed");
    }

    private void checkOneHolder(long offset, Trail trail, NavigableSet<Long> loads) {
        List<Delivery> all = trail.deliveries();
        for (int later = 1; later < all.size(); later++) {
            Delivery second = all.get(later);
            for (Delivery first : all.subList(0, later)) {
                require(
                        !shareLocks(first.call(), second.call(), loads)
                                || mayHaveEnded(first, second.call(), trail)
                                || mayHaveEnded(second, first.call(), trail),
                        offset,
                        "was held twice at once");
            }
        }
    }

    /** Locks are not stored, so they last only until a leader, new or not, loads the state. */
    private static boolean shareLocks(Call first, Call second, NavigableSet<Long> loads) {
        return first.process == second.process
                && loads.subSet(Math.min(first.startStateOffset, second.startStateOffset), second.endStateOffset)
                        .isEmpty();
    }

    /** The offsets of the records that name a new owner of the state. Their keys end with the partition and slot 0. */
    private NavigableSet<Long> loadsIn(SimLogContents state) {
        var loads = new TreeSet<Long>();
        for (Entry entry : state.entries()) {
            ByteBuffer key = ByteBuffer.wrap(entry.record().key());
            int slotPosition = key.limit() - Short.BYTES;
            if (key.getShort(0) == SHARE_PARTITION_KEY_TYPE
                    && key.getInt(slotPosition - Integer.BYTES) == partition
                    && key.getShort(slotPosition) == 0) {
                loads.add(entry.record().offset());
            }
        }
        return loads;
    }

    /** Whether the delivery's lock can have ended before the other call did. */
    private boolean mayHaveEnded(Delivery held, Call other, Trail trail) {
        Call own = held.call();
        Predicate<Call> isByHolder =
                call -> call != own && call.member.equals(own.member) && call.process == own.process;
        long lockedAtMs = trail.answers(RENEW)
                .filter(Answer::isConfirmed)
                .map(Answer::call)
                .filter(isByHolder.and(call -> call.startTick > own.endTick && call.endTick < other.startTick))
                .filter(call -> trail.deliveries().stream()
                        .noneMatch(again -> isByHolder.test(again.call())
                                && again.call().endTick > own.endTick
                                && again.call().startTick < call.endTick))
                .mapToLong(call -> call.startMs)
                .max()
                .orElse(own.startMs);
        return other.endMs >= lockedAtMs + SimQueue.LOCK_MS
                || ledger.leftAtTick(own.member) < other.endTick
                || trail.answers(RELEASE)
                        .filter(Answer::mayHaveCounted)
                        .map(Answer::call)
                        .anyMatch(
                                isByHolder.and(call -> call.endTick > own.startTick && call.startTick < other.endTick));
    }

    private void checkSettledOnce(long offset, Trail trail) {
        List<Call> settling = trail.answers(ACCEPT, REJECT)
                .filter(Answer::isConfirmed)
                .map(Answer::call)
                .toList();
        require(
                settling.stream().map(call -> call.member).distinct().count() <= 1,
                offset,
                "was settled by two members");
        for (Call call : settling) {
            require(
                    trail.deliveries().stream().allMatch(delivery -> delivery.call().startTick < call.endTick),
                    offset,
                    "came back after it was settled");
        }
    }

    private void checkKeyOrder() {
        var earlierByKey = new HashMap<ByteBuffer, List<Long>>();
        due.forEach((offset, entry) -> {
            if (entry.record().key() != null) {
                List<Long> earlier = earlierByKey.computeIfAbsent(
                        ByteBuffer.wrap(entry.record().key()), key -> new ArrayList<>());
                for (Delivery delivery : ledger.trail(partition, offset).deliveries()) {
                    earlier.forEach(each -> checkPrecedes(each, delivery));
                }
                earlier.add(offset);
            }
        });
    }

    /** A record that only waits for its dead letter is never delivered again, so it does not hold up its key. */
    private void checkPrecedes(long offset, Delivery later) {
        long endTick = later.call().endTick;
        if (!mayHaveCounted(ACCEPT, offset, endTick) && !mayBeGivenUp(offset, endTick)) {
            throw broken(offset, "was unfinished at offset " + later.record().offset() + "'s " + later);
        }
        if (ledger.trail(partition, offset).deliveries().stream().anyMatch(each -> each.call().startTick > endTick)) {
            throw broken(offset, "was delivered after offset " + later.record().offset() + "'s " + later);
        }
    }

    private boolean mayBeGivenUp(long offset, long tick) {
        return mayHaveCounted(REJECT, offset, tick)
                || ledger.trail(partition, offset).deliveries().stream()
                        .anyMatch(each -> each.count() == SimQueue.DELIVERY_LIMIT && each.call().startTick < tick);
    }

    private boolean mayHaveCounted(AcknowledgeType type, long offset, long tick) {
        return ledger.trail(partition, offset)
                .answers(type)
                .anyMatch(answer -> answer.mayHaveCounted() && answer.call().startTick < tick);
    }

    /** Returns the offset of its record. */
    private long checkDeadLetter(LogRecord letter) {
        long offset = letter.headers().stream()
                .filter(header -> header.key().equals(DeadLetterHeaders.OFFSET))
                .mapToLong(header -> Long.parseLong(new String(header.value(), UTF_8)))
                .findAny()
                .orElseThrow();
        require(mayBeGivenUp(offset, QueueLedger.NEVER), offset, "has a dead letter, but had attempts left");
        require(
                ledger.trail(partition, offset).answers(ACCEPT).noneMatch(Answer::isConfirmed),
                offset,
                "has a dead letter, but was accepted");
        LogRecord source = due.get(offset).record();
        require(
                Arrays.equals(letter.key(), source.key())
                        && Arrays.equals(letter.value(), source.value())
                        && letter.headers().containsAll(source.headers()),
                offset,
                "has a dead letter without its payload");
        return offset;
    }

    private void require(boolean holds, long offset, String otherwise) {
        if (!holds) {
            throw broken(offset, otherwise);
        }
    }

    private AssertionError broken(long offset, String what) {
        return new AssertionError("Offset " + offset + " of partition " + partition + " " + what + ": "
                + ledger.trail(partition, offset));
    }
}
