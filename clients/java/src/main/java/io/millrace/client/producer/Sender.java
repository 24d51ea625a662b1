package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Failure;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sends each lane's batches to its leader when they are due, and gives up on those whose time has passed. Runs on the loop. */
final class Sender implements BrokerStream.Listener {
    private static final int TICK_MS = 100;
    private static final int IDLE_SWEEP_MINUTES = 5;

    /** Long enough for a deleted topic to be made anew, as scripts and tests do. */
    private static final int MISSING_TOPIC_MS = 5_000;

    private final ClusterLink link;
    private final Lane.Context context;
    private final ProducerSettings settings;
    private final Map<TopicPartition, Lane> lanes = new HashMap<>();
    private final Map<BrokerAddress, BrokerStream> streams = new HashMap<>();

    /** Oldest first, which is the order in which they fall due. */
    private final Map<Batch, Shipment> lingering = new LinkedHashMap<>();

    private final Set<Lane> awake = new LinkedHashSet<>();
    private final Set<Lane> backingOff = new HashSet<>();
    private final Set<Lane> usedSinceSweep = new HashSet<>();
    private boolean isDrainScheduled;
    private boolean isLingerScheduled;
    private boolean isTickScheduled;

    Sender(ClusterLink link, ProducerSettings settings, Accumulator accumulator, Callbacks callbacks) {
        this.link = link;
        this.settings = settings;
        this.context = new Lane.Context(settings, new Identity(link, settings, this::wakeAll), accumulator, callbacks);
    }

    void start() {
        link.loop().scheduleWithFixedDelay(this::sweep, IDLE_SWEEP_MINUTES, IDLE_SWEEP_MINUTES, MINUTES);
    }

    void add(Batch batch) {
        var shipment = new Shipment(batch);
        Lane lane = lanes.computeIfAbsent(batch.partition, this::newLane);
        lane.add(shipment);
        usedSinceSweep.add(lane);
        lingering.put(batch, shipment);
        if (!isLingerScheduled) {
            endLingering();
        }
        scheduleTick();
    }

    void makeDue(Batch batch) {
        Shipment shipment = lingering.remove(batch);
        if (shipment != null && !shipment.isFinished) {
            shipment.isDue = true;
            wake(requireNonNull(lanes.get(batch.partition)));
        }
    }

    void hurry() {
        List.copyOf(lingering.keySet()).forEach(this::makeDue);
    }

    /** Only while no batch is unfinished. */
    void startEpoch(ProducerEpoch epoch) {
        context.identity().set(epoch);
        lanes.values().forEach(Lane::leaveEpoch);
    }

    void failAll(String reason) {
        lanes.values().forEach(lane -> lane.failAll(new Failure(MillraceException.ABANDONED, reason, false, false)));
    }

    void wakeAll() {
        lanes.values().stream().filter(lane -> !lane.isEmpty()).forEach(this::wake);
    }

    @Override
    public void wake(Lane lane) {
        awake.add(lane);
        if (!isDrainScheduled) {
            isDrainScheduled = link.post(this::drain);
        }
    }

    @Override
    public void onEnded(BrokerStream stream) {
        streams.remove(stream.broker, stream);
    }

    private Lane newLane(TopicPartition partition) {
        link.watch(List.of(partition.topic()));
        return new Lane(partition, context);
    }

    private void endLingering() {
        isLingerScheduled = false;
        while (!lingering.isEmpty()) {
            Batch oldest = lingering.keySet().iterator().next();
            long leftNs = MILLISECONDS.toNanos(settings.lingerMs()) - (System.nanoTime() - oldest.createdNs);
            if (leftNs > 0) {
                isLingerScheduled = true;
                link.loop().schedule(this::endLingering, leftNs, NANOSECONDS);
                return;
            }
            makeDue(oldest);
        }
    }

    /** One batch from each lane in turn, so that a busy partition cannot starve the others at its broker. */
    private void drain() {
        while (!awake.isEmpty() && !link.isClosed()) {
            Lane lane = awake.iterator().next();
            awake.remove(lane);
            BrokerAddress broker = link.routeTo(lane.partition);
            if (broker != null && lane.maySendTo(broker)) {
                if (streamTo(broker).load(lane)) {
                    awake.add(lane);
                }
            } else if (lane.isBackingOff() && backingOff.add(lane)) {
                link.loop().schedule(() -> endBackOff(lane), link.settings().retryBackoffMs(), MILLISECONDS);
            }
        }
        isDrainScheduled = false;
        streams.values().forEach(BrokerStream::sendLoaded);
    }

    private BrokerStream streamTo(BrokerAddress broker) {
        return streams.computeIfAbsent(broker, absent -> new BrokerStream(link, broker, settings, this).start());
    }

    private void endBackOff(Lane lane) {
        backingOff.remove(lane);
        lane.endBackOff();
        wake(lane);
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
        for (Lane lane : lanes.values()) {
            expire(lane, nowNs);
            if (!lane.isEmpty()) {
                scheduleTick();
            }
        }
    }

    private void expire(Lane lane, long nowNs) {
        for (Shipment oldest = lane.oldest(); oldest != null; oldest = lane.oldest()) {
            long ageMs = NANOSECONDS.toMillis(nowNs - oldest.batch.createdNs);
            if (ageMs > MISSING_TOPIC_MS && isMissing(lane.partition)) {
                lane.failOldest(
                        new Failure("UNKNOWN_TOPIC_OR_PARTITION", lane.partition + " no longer exists", false, false));
            } else if (ageMs > settings.deliveryTimeoutMs()) {
                lane.failOldest(timeOut(lane));
            } else {
                return;
            }
            wake(lane);
        }
    }

    private boolean isMissing(TopicPartition partition) {
        return link.view().topics().containsKey(partition.topic())
                && !link.view().has(partition)
                && !link.view().isDenied(partition.topic());
    }

    private Failure timeOut(Lane lane) {
        Failure cause = lane.lastFailure() == null ? context.identity().lastFailure() : lane.lastFailure();
        String why;
        if (link.view().home() == null) {
            why = link.lastFailure().message();
        } else if (link.view().leaderOf(lane.partition) == null) {
            why = "It has no leader";
        } else {
            why = cause == null ? "Its leader has not answered" : cause.message();
        }
        return new Failure(
                cause != null && cause.isRefusal() ? cause.errorName() : MillraceException.TIMED_OUT,
                lane.partition + " took no write within delivery.timeout.ms (" + settings.deliveryTimeoutMs() + "). "
                        + why,
                false,
                false);
    }

    /** A transaction's sequences cannot start anew, so its lanes stay until it ends. */
    private void sweep() {
        List<Lane> idle = lanes.values().stream()
                .filter(lane -> lane.isEmpty() && !usedSinceSweep.contains(lane) && !lane.isInTransaction())
                .toList();
        idle.forEach(Lane::leaveEpoch);
        idle.forEach(lane -> lanes.remove(lane.partition));
        usedSinceSweep.clear();
        var unused = new HashSet<>(link.view().topics().keySet());
        lanes.keySet().forEach(partition -> unused.remove(partition.topic()));
        link.unwatch(unused);
        context.accumulator().forget(unused);
    }
}
