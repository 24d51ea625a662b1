package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that one reader follows, from fetch to fetch. Their shards go on watching them in between, so a fetch
 * asks only the shards that have news, and only about the partitions that have it.
 *
 * <p>Use it on its loop, for one fetch at a time, and change it only between fetches. Cancelling a fetch closes it.
 */
public final class FetchSubscription implements AutoCloseable {
    /** About what one partition takes on the heap, here and on its shard. */
    public static final int HEAP_BYTES_PER_PARTITION = 500;

    private final FetchService service;
    private final Loop loop;
    private final Map<PartitionId, FetchSlot> slots = new LinkedHashMap<>();

    /** Shards read this list, to add up the bytes that are available. */
    private final List<ShardSubscription> parts = new CopyOnWriteArrayList<>();

    /** The slots whose position may differ from what their shard assumes. */
    private final Set<FetchSlot> unsynced = new LinkedHashSet<>();

    private volatile @Nullable PendingFetch current;
    private @Nullable FetchLimits lastLimits;
    private long nextOrder;
    private boolean isClosed;

    FetchSubscription(FetchService service, Loop loop) {
        this.service = service;
        this.loop = loop;
    }

    public int size() {
        return slots.size();
    }

    /** Adds a partition at the end of the order, or moves its position. */
    public void put(FetchPosition position) {
        slotFor(position);
    }

    public void remove(PartitionId partition) {
        FetchSlot slot = slots.remove(partition);
        if (slot != null) {
            forget(slot);
        }
    }

    /**
     * Gives a result for each partition that has changed since the last fetch, in their order. A partition that gets
     * records goes to the end of the order, so that a busy one cannot starve the rest.
     */
    public CompletableFuture<List<FetchResult>> fetchChanges(FetchLimits limits) {
        return fetch(limits, reported -> {
            var results = new ArrayList<FetchResult>(reported.size());
            for (FetchSlot slot : reported) {
                results.add(new FetchResult(slot.position.id(), takeResult(slot)));
            }
            return results;
        });
    }

    /** Follows just these partitions, and gives one result for each. Earlier ones have first claim on the byte limit. */
    public CompletableFuture<List<Outcome<FetchedRecords>>> fetchAll(
            List<FetchPosition> positions, FetchLimits limits) {
        long firstOrder = nextOrder;
        var wanted = new ArrayList<FetchSlot>(positions.size());
        for (FetchPosition position : positions) {
            FetchSlot slot = slotFor(position);
            slot.order = nextOrder++;
            wanted.add(slot);
        }
        for (Iterator<FetchSlot> all = slots.values().iterator(); all.hasNext(); ) {
            FetchSlot slot = all.next();
            if (slot.order < firstOrder) {
                all.remove();
                forget(slot);
            }
        }
        return fetch(limits, reported -> {
            var results = new ArrayList<Outcome<FetchedRecords>>(wanted.size());
            wanted.forEach(slot -> results.add(takeResult(slot)));
            return results;
        });
    }

    @Override
    public void close() {
        isClosed = true;
        PendingFetch pending = current;
        current = null;
        if (pending != null) {
            pending.cancel();
        }
        slots.values().forEach(this::forget);
        slots.clear();
        parts.forEach(ShardSubscription::sendMoves);
    }

    Loop loop() {
        return loop;
    }

    List<ShardSubscription> parts() {
        return parts;
    }

    /** Any thread may ask. Null between fetches. */
    @Nullable
    PendingFetch current() {
        return current;
    }

    /** Any thread may ask. */
    long availableBytes() {
        long bytes = 0;
        for (ShardSubscription part : parts) {
            bytes += part.availableBytes();
        }
        return bytes;
    }

    private <T> CompletableFuture<T> fetch(FetchLimits asked, Function<List<FetchSlot>, T> resultOf) {
        Invariants.check(current == null && !isClosed, "A subscription serves one fetch at a time, until it is closed");
        FetchLimits limits = service.cap(asked);
        if (lastLimits != null && !lastLimits.seesSameAs(limits)) {
            slots.values().forEach(slot -> slot.assumed = null);
            unsynced.addAll(slots.values());
        }
        lastLimits = limits;
        unsynced.forEach(FetchSlot::syncPosition);
        unsynced.clear();

        var result = new CompletableFuture<T>();
        var pending = new PendingFetch(this, limits, reported -> {
            current = null;
            var leased = new ArrayList<PartitionReport>(reported.size());
            reported.forEach(slot -> leased.add(slot.report));
            if (!result.complete(resultOf.apply(reported))) {
                leased.forEach(PartitionReport::close);
            }
        });
        result.whenComplete((done, cancelled) -> {
            if (cancelled != null) {
                loop.execute(this::close);
            }
        });
        current = pending;
        pending.start();
        return result;
    }

    private Outcome<FetchedRecords> takeResult(FetchSlot slot) {
        PartitionReport report = slot.report;
        if (report == null) {
            return requireNonNull(slot.lastResult, "A shard reports each new position");
        }
        slot.report = null;
        Outcome<FetchedRecords> result = report.result();
        slot.lastResult = result.map(FetchedRecords::withoutRecords);
        if (!report.assumed().isSameAs(slot.position)) {
            unsynced.add(slot);
        }
        if (result.isOk() && result.value().sizeInBytes() > 0) {
            result.value().countAsServed();
            slot.order = nextOrder++;
        }
        return result;
    }

    @SuppressWarnings("ReferenceEquality") // A partition changes its shard only together with its topic's image.
    private FetchSlot slotFor(FetchPosition position) {
        PartitionId id = position.id();
        FetchSlot slot = slots.get(id);
        if (slot == null || slot.position.topic() != position.topic()) {
            ShardSubscription part = partOn(service.shardOf(position));
            if (slot == null || slot.part != part) {
                long order = slot == null ? nextOrder++ : slot.order;
                remove(id);
                slot = new FetchSlot(part, position, order);
                slots.put(id, slot);
                unsynced.add(slot);
            }
        }
        if (!slot.position.isSameAs(position)) {
            slot.position = position;
            unsynced.add(slot);
        }
        return slot;
    }

    private void forget(FetchSlot slot) {
        unsynced.remove(slot);
        slot.part.queueMove(slot.watched, null);
    }

    private ShardSubscription partOn(ShardFetches shard) {
        for (ShardSubscription part : parts) {
            if (part.isOn(shard)) {
                return part;
            }
        }
        var part = new ShardSubscription(this, shard);
        parts.add(part);
        return part;
    }
}
