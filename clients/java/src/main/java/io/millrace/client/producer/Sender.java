package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClusterClient;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sends each partition's batches to its leader when they are due, and expires overdue ones. Runs on the loop. */
final class Sender implements ProducerStream.Listener {
    private static final int TICK_MS = 100;
    private static final int IDLE_SWEEP_MINUTES = 5;

    /** Long enough for a deleted topic to be recreated, as scripts and tests do. */
    private static final int MISSING_TOPIC_MS = 5_000;

    private final ClusterClient link;
    private final PartitionQueue.Context context;
    private final ProducerSettings settings;
    private final Map<TopicPartition, PartitionQueue> queues = new HashMap<>();
    private final Map<BrokerAddress, ProducerStream> streams = new HashMap<>();

    /** Oldest first, which is the order in which they fall due. */
    private final Map<ProducerBatch, InFlightBatch> lingering = new LinkedHashMap<>();

    private final Set<PartitionQueue> ready = new LinkedHashSet<>();
    private final Set<PartitionQueue> backingOff = new HashSet<>();
    private final Set<PartitionQueue> usedSinceSweep = new HashSet<>();
    private boolean isDrainScheduled;
    private boolean isLingerScheduled;
    private boolean isTickScheduled;

    Sender(ClusterClient link, ProducerSettings settings, RecordAccumulator accumulator, CallbackExecutor callbacks) {
        this.link = link;
        this.settings = settings;
        this.context = new PartitionQueue.Context(
                settings, new ProducerIdSource(link, settings, this::wakeAll), accumulator, callbacks);
    }

    void start() {
        link.loop().scheduleWithFixedDelay(this::sweep, IDLE_SWEEP_MINUTES, IDLE_SWEEP_MINUTES, MINUTES);
    }

    void add(ProducerBatch batch) {
        var inFlight = new InFlightBatch(batch);
        PartitionQueue queue = queues.computeIfAbsent(batch.partition, this::newQueue);
        queue.add(inFlight);
        usedSinceSweep.add(queue);
        lingering.put(batch, inFlight);
        if (!isLingerScheduled) {
            endLingering();
        }
        scheduleTick();
    }

    void makeDue(ProducerBatch batch) {
        InFlightBatch inFlight = lingering.remove(batch);
        if (inFlight != null && !inFlight.isFinished) {
            inFlight.isDue = true;
            wake(requireNonNull(queues.get(batch.partition)));
        }
    }

    void skipLinger() {
        List.copyOf(lingering.keySet()).forEach(this::makeDue);
    }

    /** Only while no batch is unfinished. */
    void startEpoch(ProducerIdAndEpoch epoch) {
        context.producerIds().set(epoch);
        queues.values().forEach(PartitionQueue::leaveEpoch);
    }

    void failAll(String reason) {
        queues.values()
                .forEach(queue -> queue.failAll(new CallFailure(MillraceException.ABANDONED, reason, false, false)));
    }

    void wakeAll() {
        queues.values().stream().filter(queue -> !queue.isEmpty()).forEach(this::wake);
    }

    @Override
    public void wake(PartitionQueue queue) {
        ready.add(queue);
        if (!isDrainScheduled) {
            isDrainScheduled = link.post(this::drain);
        }
    }

    @Override
    public void onEnded(ProducerStream stream) {
        streams.remove(stream.broker, stream);
    }

    private PartitionQueue newQueue(TopicPartition partition) {
        link.watch(List.of(partition.topic()));
        return new PartitionQueue(partition, context);
    }

    private void endLingering() {
        isLingerScheduled = false;
        while (!lingering.isEmpty()) {
            ProducerBatch oldest = lingering.keySet().iterator().next();
            long leftNs = MILLISECONDS.toNanos(settings.lingerMs()) - (System.nanoTime() - oldest.createdNs);
            if (leftNs > 0) {
                isLingerScheduled = true;
                link.loop().schedule(this::endLingering, leftNs, NANOSECONDS);
                return;
            }
            makeDue(oldest);
        }
    }

    /** One batch from each queue in turn, so that a busy partition cannot starve the others on its broker. */
    private void drain() {
        while (!ready.isEmpty() && !link.isClosed()) {
            PartitionQueue queue = ready.iterator().next();
            ready.remove(queue);
            BrokerAddress broker = link.routeTo(queue.partition);
            if (broker != null && queue.maySendTo(broker)) {
                if (streamTo(broker).addNextBatch(queue)) {
                    ready.add(queue);
                }
            } else if (queue.isBackingOff() && backingOff.add(queue)) {
                link.loop().schedule(() -> endBackOff(queue), link.settings().retryBackoffMs(), MILLISECONDS);
            }
        }
        isDrainScheduled = false;
        streams.values().forEach(ProducerStream::flush);
    }

    private ProducerStream streamTo(BrokerAddress broker) {
        return streams.computeIfAbsent(broker, absent -> new ProducerStream(link, broker, settings, this).start());
    }

    private void endBackOff(PartitionQueue queue) {
        backingOff.remove(queue);
        queue.endBackOff();
        wake(queue);
    }

    private void scheduleTick() {
        if (!isTickScheduled) {
            isTickScheduled = true;
            link.loop().schedule(this::tick, TICK_MS, MILLISECONDS);
        }
    }

    private void tick() {
        isTickScheduled = false;
        long nowNs = System.nanoTime();
        streams.values().forEach(stream -> stream.cancelIfOverdue(nowNs));
        for (PartitionQueue queue : queues.values()) {
            expire(queue, nowNs);
            if (!queue.isEmpty()) {
                scheduleTick();
            }
        }
    }

    private void expire(PartitionQueue queue, long nowNs) {
        for (InFlightBatch oldest = queue.oldest(); oldest != null; oldest = queue.oldest()) {
            long ageMs = NANOSECONDS.toMillis(nowNs - oldest.batch.createdNs);
            if (ageMs > MISSING_TOPIC_MS && isMissing(queue.partition)) {
                queue.failOldest(new CallFailure(
                        "UNKNOWN_TOPIC_OR_PARTITION", queue.partition + " no longer exists", false, false));
            } else if (ageMs > settings.deliveryTimeoutMs()) {
                queue.failOldest(timeOut(queue));
            } else {
                return;
            }
            wake(queue);
        }
    }

    private boolean isMissing(TopicPartition partition) {
        return link.metadata().topics().containsKey(partition.topic())
                && !link.metadata().has(partition)
                && !link.metadata().isDenied(partition.topic());
    }

    private CallFailure timeOut(PartitionQueue queue) {
        CallFailure cause = queue.lastFailure() == null ? context.producerIds().lastFailure() : queue.lastFailure();
        String why;
        if (link.metadata().metadataBroker() == null) {
            why = link.lastFailure().message();
        } else if (link.metadata().leaderOf(queue.partition) == null) {
            why = "It has no leader";
        } else {
            why = cause == null ? "Its leader has not answered" : cause.message();
        }
        return new CallFailure(
                cause != null && cause.isRefusal() ? cause.errorName() : MillraceException.TIMED_OUT,
                queue.partition + " took no write within delivery.timeout.ms (" + settings.deliveryTimeoutMs() + "). "
                        + why,
                false,
                false);
    }

    /** Drops idle queues. A transaction cannot restart its sequences, so its queues stay until it ends. */
    private void sweep() {
        List<PartitionQueue> idle = queues.values().stream()
                .filter(queue -> queue.isEmpty() && !usedSinceSweep.contains(queue) && !queue.isInTransaction())
                .toList();
        idle.forEach(PartitionQueue::leaveEpoch);
        idle.forEach(queue -> queues.remove(queue.partition));
        usedSinceSweep.clear();
        var unused = new HashSet<>(link.metadata().topics().keySet());
        queues.keySet().forEach(partition -> unused.remove(partition.topic()));
        link.unwatch(unused);
        context.accumulator().forget(unused);
    }
}
