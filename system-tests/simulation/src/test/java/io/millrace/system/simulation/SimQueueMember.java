package io.millrace.system.simulation;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.Acknowledgement;
import io.millrace.core.share.AcquireLimits;
import io.millrace.core.share.ShareFetch;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.metadata.image.PartitionId;
import io.millrace.system.simulation.QueueLedger.Call;
import io.millrace.system.simulation.QueueLedger.Delivery;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A worker of a {@link SimQueue}. It accepts, releases, rejects, renews, stalls past its lock, and at last dies. */
final class SimQueueMember {
    private static final int REQUEST_TIMEOUT_MS = 1200;
    private static final int MAX_WAIT_MS = 250;

    /** One record in so many is released every time, and so reaches the delivery limit. */
    private static final int POISON_ODDS = 23;

    private record Verdict(Delivery delivery, AcknowledgeType type) {}

    private final SimQueue queue;
    private final Timeline time;
    private final Random random;
    private final String id;

    /** These go with the next fetch from the broker that delivered them. */
    private final List<Verdict> unsent = new ArrayList<>();

    private List<PartitionId> assignment = List.of();
    private int epoch = ShareHeartbeat.JOINING;
    private boolean mayFail = true;
    private boolean isDead;

    SimQueueMember(SimQueue queue, String id) {
        this.queue = queue;
        this.time = queue.cluster.time;
        this.random = time.random;
        this.id = id;
        heartbeat();
        after(0, this::fetch);
    }

    /** From now on it neither stalls nor dies. */
    void stopFailing() {
        mayFail = false;
    }

    private void heartbeat() {
        sendHeartbeat(epoch).thenAccept(outcome -> {
            if (outcome.isOk()) {
                epoch = outcome.value().epoch();
                Set<PartitionId> changed = outcome.value().assignment();
                assignment =
                        changed == null ? assignment : changed.stream().sorted().toList();
                after(outcome.value().heartbeatIntervalMs(), this::heartbeat);
            } else {
                time.require(
                        outcome.error() == ErrorCode.UNKNOWN_MEMBER_ID
                                || outcome.error() == ErrorCode.FENCED_MEMBER_EPOCH,
                        () -> "a heartbeat was refused: " + outcome);
                epoch = ShareHeartbeat.JOINING;
                assignment = List.of();
                after(20, this::heartbeat);
            }
        });
    }

    /** It always names its topic, so that an assignment in a lost response comes again. */
    private CompletableFuture<Outcome<HeartbeatResult>> sendHeartbeat(int ownEpoch) {
        var heartbeat = new ShareHeartbeat(id, ownEpoch, new ClientInfo(id, "host"), null, Set.of(SimQueue.TOPIC));
        return queue.calls.onGroup(
                SimQueue.GROUP, core -> core.shares().groups().heartbeat(SimQueue.GROUP, heartbeat));
    }

    private void fetch() {
        PartitionId first = assignment.isEmpty() ? null : assignment.get(random.nextInt(assignment.size()));
        SimBroker broker = first == null ? null : queue.cluster.supposedLeader(SimQueue.TOPIC, first.index());
        if (broker == null) {
            after(50, this::fetch);
            return;
        }
        List<PartitionId> partitions = Stream.concat(Stream.of(first), assignment.stream())
                .distinct()
                .filter(each -> each.equals(first)
                        || queue.topic().partition(each.index()).leader() == broker.id)
                .toList();
        // An added partition makes the leader ask the coordinator first. If that were frequent, no leader would be
        // stale.
        Set<PartitionId> added = random.nextInt(50) == 0 ? Set.of(first) : Set.of();
        List<Verdict> verdicts = unsent.stream()
                .filter(each -> each.delivery.call().broker == broker)
                .toList();
        unsent.removeAll(verdicts);
        var limits = new AcquireLimits(
                random.nextInt(MAX_WAIT_MS),
                1 + random.nextInt(8),
                random.nextInt(8) == 0 ? 1 : 1 << 20,
                random.nextBoolean());
        var request = new ShareFetch(SimQueue.GROUP, id, rangesOf(verdicts), partitions, added, limits);
        send(broker, request, deliveries -> {
            if (mayFail && !deliveries.isEmpty() && random.nextInt(40) == 0) {
                die();
            } else {
                work(deliveries);
                after(1 + random.nextInt(60), this::fetch);
            }
        });
    }

    private void work(List<Delivery> deliveries) {
        if (deliveries.isEmpty()) {
            return;
        }
        boolean stalls = mayFail && random.nextInt(25) == 0;
        after(stalls ? SimQueue.LOCK_MS / 2 + random.nextInt(SimQueue.LOCK_MS) : random.nextInt(80), () -> {
            List<Verdict> verdicts = deliveries.stream()
                    .map(each -> new Verdict(each, decide(each)))
                    .toList();
            List<Delivery> renewed = verdicts.stream()
                    .filter(each -> each.type == AcknowledgeType.RENEW)
                    .map(Verdict::delivery)
                    .toList();
            if (renewed.isEmpty() && random.nextBoolean()) {
                unsent.addAll(verdicts);
                after(
                        MAX_WAIT_MS,
                        () -> acknowledge(
                                verdicts.stream().filter(unsent::remove).toList()));
            } else {
                acknowledge(verdicts);
                // Often beyond the end of the first lock.
                after(random.nextInt(SimQueue.LOCK_MS), () -> work(renewed));
            }
        });
    }

    private AcknowledgeType decide(Delivery delivery) {
        if (delivery.record().offset() % POISON_ODDS == POISON_ODDS - 1) {
            return AcknowledgeType.RELEASE;
        }
        return switch (random.nextInt(16)) {
            case 0, 1 -> AcknowledgeType.RELEASE;
            case 2 -> AcknowledgeType.REJECT;
            case 3 -> AcknowledgeType.RENEW;
            default -> AcknowledgeType.ACCEPT;
        };
    }

    /** In a call of its own, beside the fetch that waits. The leader may be another by now. */
    private void acknowledge(List<Verdict> verdicts) {
        if (verdicts.isEmpty()) {
            return;
        }
        Delivery first = verdicts.get(0).delivery;
        SimBroker broker = random.nextBoolean()
                ? first.call().broker
                : queue.cluster.supposedLeader(SimQueue.TOPIC, first.partition().index());
        if (broker != null && broker.isServing()) {
            send(broker, ShareFetch.acknowledging(SimQueue.GROUP, id, rangesOf(verdicts)), none -> {});
        }
    }

    /** It either leaves and releases what it holds, or falls silent. Another member takes its place. */
    private void die() {
        isDead = true;
        time.after(random.nextInt(300), queue::addMember);
        if (random.nextBoolean()) {
            return;
        }
        var unused = sendHeartbeat(ShareHeartbeat.LEAVING);
        for (SimBroker broker : queue.cluster.brokers) {
            if (broker.isServing()) {
                broker.process().execute(() -> {
                    queue.ledger.onReleaseOfAll(id);
                    var unusedRelease = broker.core().shares().service().release(SimQueue.GROUP, id);
                });
            }
        }
    }

    /** The member goes on with no records if the answer takes too long, and closes its connection. */
    private void send(SimBroker broker, ShareFetch request, Consumer<List<Delivery>> then) {
        var answer = new CompletableFuture<List<Delivery>>();
        answer.thenAccept(deliveries -> after(0, () -> then.accept(deliveries)));
        time.after(REQUEST_TIMEOUT_MS, () -> answer.complete(List.of()));
        SimProcess process = broker.process();
        process.schedule(time.jitterMs(), () -> {
            Call call = queue.ledger.begin(broker, request);
            CompletableFuture<ShareFetchResult> fetch =
                    broker.core().shares().service().fetch(request, process);
            process.schedule(REQUEST_TIMEOUT_MS, () -> fetch.cancel(false));
            fetch.thenAccept(result -> {
                        try (result) {
                            List<Delivery> deliveries = queue.ledger.end(call, result);
                            time.after(time.jitterMs(), () -> answer.complete(deliveries));
                        }
                    })
                    .whenComplete((done, failure) -> {
                        if (failure != null && !fetch.isCancelled()) {
                            time.fail(failure);
                        }
                    });
        });
    }

    /** Joins neighbours of one type, as clients do. Of two verdicts on one offset, the later counts. */
    private static Map<PartitionId, List<Acknowledgement>> rangesOf(List<Verdict> verdicts) {
        var types = new TreeMap<PartitionId, Map<Long, AcknowledgeType>>();
        verdicts.forEach(each -> types.computeIfAbsent(each.delivery.partition(), absent -> new TreeMap<>())
                .put(each.delivery.record().offset(), each.type));
        var all = new TreeMap<PartitionId, List<Acknowledgement>>();
        types.forEach((partition, byOffset) -> {
            var ranges = new ArrayDeque<Acknowledgement>();
            byOffset.forEach((offset, type) -> {
                Acknowledgement last = ranges.peekLast();
                boolean joins = last != null && last.type() == type && last.lastOffset() + 1 == offset;
                ranges.add(new Acknowledgement(joins ? ranges.removeLast().firstOffset() : offset, offset, type));
            });
            all.put(partition, List.copyOf(ranges));
        });
        return all;
    }

    private void after(long delayMs, Runnable step) {
        time.after(delayMs, () -> {
            if (!isDead) {
                step.run();
            }
        });
    }
}
