package io.millrace.core.queue;

import io.millrace.core.call.CallScope;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.share.Acknowledgement;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DeliveredRecord;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The records that a Receive call's client has been sent and has not settled. Each uses one of its credits. */
final class UnsettledRecords {
    private static final int BYTES_PER_RECORD = ClientMemory.HEAP_WEIGHT * 100;

    /** Each search for expired locks visits every record. */
    private static final int MIN_SEARCH_INTERVAL_MS = 50;

    private record Key(TopicPartition partition, long offset) {}

    private final Loop loop;
    private final int limit;
    private final Runnable onCredit;
    private final ClientMemory.Charge charge;
    private final DeadlineTimer expiry;
    private final NavigableMap<Key, Long> lockEndsMs =
            new TreeMap<>(Comparator.comparing(Key::partition).thenComparingLong(Key::offset));
    private @Nullable Key lastAttempt;

    UnsettledRecords(CallScope call, int limit, Runnable onCredit) {
        this.loop = call.loop();
        this.limit = limit;
        this.onCredit = onCredit;
        this.charge = call.newCharge();
        this.expiry = new DeadlineTimer(loop, this::dropExpired);
        call.onEnd(expiry::close);
    }

    /** None while a record is on its last attempt: if that record stops the client, it takes no other along. */
    int credit() {
        return lastAttempt == null ? limit - lockEndsMs.size() : 0;
    }

    void add(TopicPartition partition, List<DeliveredRecord> records, boolean isLastAttempt, int lockDurationMs) {
        Long lockEndMs = loop.nowMs() + lockDurationMs;
        for (DeliveredRecord each : records) {
            var key = new Key(partition, each.getRecord().getOffset());
            lockEndsMs.put(key, lockEndMs);
            if (isLastAttempt) {
                lastAttempt = key;
            }
        }
        expiry.checkWithin(lockDurationMs);
        updateCharge();
    }

    void renew(TopicPartition partition, Acknowledgement range, int lockDurationMs) {
        Long lockEndMs = loop.nowMs() + lockDurationMs;
        within(partition, range).replaceAll((key, before) -> lockEndMs);
        expiry.checkWithin(lockDurationMs);
    }

    void remove(TopicPartition partition, Acknowledgement range) {
        within(partition, range).clear();
        onRemoved();
    }

    private Map<Key, Long> within(TopicPartition partition, Acknowledgement range) {
        return lockEndsMs.subMap(
                new Key(partition, range.firstOffset()), true, new Key(partition, range.lastOffset()), true);
    }

    private void dropExpired() {
        long nowMs = loop.nowMs();
        lockEndsMs.values().removeIf(lockEndMs -> lockEndMs <= nowMs);
        if (!lockEndsMs.isEmpty()) {
            expiry.set(Math.max(MIN_SEARCH_INTERVAL_MS, Collections.min(lockEndsMs.values()) - nowMs));
        }
        onRemoved();
    }

    private void onRemoved() {
        if (lastAttempt != null && !lockEndsMs.containsKey(lastAttempt)) {
            lastAttempt = null;
        }
        updateCharge();
        onCredit.run();
    }

    private void updateCharge() {
        charge.set((long) BYTES_PER_RECORD * lockEndsMs.size());
    }
}
