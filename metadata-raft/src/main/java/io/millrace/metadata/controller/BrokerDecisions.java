package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** Registers, fences, drains and unregisters brokers (KIP-631), and updates their partitions to match. */
final class BrokerDecisions {
    private BrokerDecisions() {}

    /**
     * Registers a new process of a broker. It starts fenced and outside every ISR, so it can lead only under a new
     * leader epoch. After an unclean shutdown or a loss of data it also leaves every ELR (KIP-966).
     *
     * @param cleanShutdownEpoch the broker epoch under which the previous process flushed everything, or -1
     * @param lostData whether the broker found flushed records missing
     */
    static void register(
            MetadataDraft draft, BrokerRegistration registration, long cleanShutdownEpoch, boolean lostData) {
        int id = registration.brokerId();
        RegisteredBroker previous = draft.image().lastKnownBroker(id);
        RegisteredBroker holder = draft.image().broker(id);
        boolean draining = holder != null && holder.draining();
        draft.add(new BrokerChanged(new RegisteredBroker(
                registration,
                draft.image().version() + 1,
                RegisteredBroker.State.FENCED,
                draining,
                holder != null && holder.cordoned())));
        if (previous == null) {
            return;
        }
        boolean keptDisks = !lostData
                && registration
                        .directoryIds()
                        .containsAll(previous.registration().directoryIds());
        boolean stoppedCleanly = cleanShutdownEpoch == previous.epoch();
        editPartitionsOf(draft, id, (topic, edit) -> {
            boolean flushedAll =
                    stoppedCleanly || ElectionConfigs.syncedBeforeAcknowledging(topic, previous, draft.image());
            return keptDisks && flushedAll ? edit.removeFromIsr(id) : edit.removeFromIsrAndElr(id);
        });
    }

    /** A broker with no {@code min.insync.replicas} of its own uses the active controller's, which can change. */
    static void setDefaultMinIsr(MetadataDraft draft, RegisteredBroker broker, int minIsr) {
        if (broker.registration().defaultMinIsr() != minIsr) {
            draft.add(new BrokerChanged(new RegisteredBroker(
                    broker.registration().withDefaultMinIsr(minIsr),
                    broker.epoch(),
                    broker.state(),
                    broker.draining(),
                    broker.cordoned())));
            editPartitionsOf(draft, broker.id(), (topic, edit) -> edit);
        }
    }

    /** An unfenced broker can be elected for leaderless partitions. In any other state it leaves its ISRs. */
    static void changeState(MetadataDraft draft, RegisteredBroker broker, RegisteredBroker.State state) {
        draft.add(new BrokerChanged(broker.withState(state)));
        editPartitionsOf(
                draft,
                broker.id(),
                (topic, edit) -> state == RegisteredBroker.State.ACTIVE ? edit : edit.removeFromIsr(broker.id()));
        if (state == RegisteredBroker.State.ACTIVE
                && !broker.draining()
                && draft.image().replicaCount(broker.id()) == 0) {
            beginRebalance(draft);
        }
    }

    /** Marks a broker as draining, or ends that. The balancer reassigns a draining broker's replicas. */
    static Outcome<Done> drain(MetadataDraft draft, int brokerId, boolean draining) {
        ClusterImage image = draft.image();
        RegisteredBroker broker = image.broker(brokerId);
        if (broker == null) {
            return unknownBroker(brokerId);
        }
        if (broker.draining() == draining) {
            return Done.OK;
        }
        long others = image.brokers().stream()
                .filter(other -> other.id() != brokerId && !other.draining())
                .count();
        if (draining && others == 0) {
            return Outcome.refused(
                    ErrorCode.INVALID_REPLICATION_FACTOR,
                    "Draining broker " + brokerId + " would leave no broker to hold replicas.");
        }
        Optional<String> problem = draining ? reasonNotToDrain(brokerId, others, image) : Optional.empty();
        if (problem.isPresent()) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, problem.get());
        }
        draft.add(new BrokerChanged(broker.withDraining(draining)));
        if (!draining) {
            beginRebalance(draft);
        }
        return Done.OK;
    }

    /** Records whether all of a broker's log directories are cordoned. */
    static void cordon(MetadataDraft draft, int brokerId, boolean cordoned) {
        RegisteredBroker broker = draft.image().broker(brokerId);
        if (broker != null
                && broker.cordoned() != cordoned
                && FeatureGate.CORDONED_BROKERS.check(draft.image().features()).isOk()) {
            draft.add(new BrokerChanged(broker.withCordoned(cordoned)));
        }
    }

    /** A fenced broker may be unregistered with its replicas, which are then repaired without the usual delay. */
    static Outcome<Done> unregister(MetadataDraft draft, int brokerId, boolean votes, boolean repeated) {
        ClusterImage image = draft.image();
        RegisteredBroker broker = image.broker(brokerId);
        if (broker == null) {
            return repeated && image.lastKnownBroker(brokerId) != null ? Done.OK : unknownBroker(brokerId);
        }
        int replicas = image.replicaCount(brokerId);
        if (broker.isActive() && replicas > 0) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Broker " + brokerId + " is running and holds " + replicas + " replica(s); drain it first.");
        }
        if (broker.isActive() && votes) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Node " + brokerId + " would stop, but it is a voter; remove it from the quorum first.");
        }
        draft.add(new BrokerRemoved(brokerId));
        return Done.OK;
    }

    private static Optional<String> reasonNotToDrain(int brokerId, long others, ClusterImage image) {
        List<Integer> usableBrokers = image.brokers().stream()
                .filter(other -> other.isActive() && !other.draining())
                .map(RegisteredBroker::id)
                .toList();
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                List<Integer> target = partition.target();
                if (target.contains(brokerId) && (target.size() > others || target.containsAll(usableBrokers))) {
                    long running =
                            usableBrokers.stream().filter(id -> id != brokerId).count();
                    return Optional.of("Draining broker " + brokerId + " would leave too few replicas: " + topic.name()
                            + "-" + index + " needs " + target.size() + ", and " + running
                            + " running broker(s) would be left. Add a broker, or lower the replication factor.");
                }
                index++;
            }
        }
        return Optional.empty();
    }

    private static void beginRebalance(MetadataDraft draft) {
        if (draft.image().rebalanceState() == RebalanceState.NONE
                && draft.image().partitionCount() > 0) {
            draft.add(new RebalanceStateChanged(RebalanceState.AUTOMATIC));
        }
    }

    private static <T> Outcome<T> unknownBroker(int brokerId) {
        return Outcome.refused(ErrorCode.BROKER_ID_NOT_REGISTERED, "Broker " + brokerId + " is not registered.");
    }

    private static void editPartitionsOf(
            MetadataDraft draft, int brokerId, BiFunction<Topic, PartitionEdit, PartitionEdit> editor) {
        ClusterImage image = draft.image();
        var changes = new ArrayList<MetadataRecord>();
        for (Topic topic : image.topics()) {
            for (int index : topic.indexesOn(brokerId)) {
                Partition before = topic.partitions().get(index);
                Partition after = editor.apply(topic, new PartitionEdit(topic, before, image))
                        .result();
                if (after.partitionEpoch() != before.partitionEpoch()) {
                    changes.add(new PartitionChanged(new PartitionId(topic.id(), index), after));
                }
            }
        }
        draft.addAll(changes);
    }
}
