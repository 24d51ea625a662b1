package io.millrace.metadata.controller;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Evening;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.EveningChanged;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Registration;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** What a broker's coming and going means for its partitions. */
final class BrokerDecisions {
    private BrokerDecisions() {}

    /**
     * A new process starts out fenced and outside every ISR, so it can lead only under a new leader epoch.
     *
     * @param cleanStopEpoch the broker epoch under which its predecessor flushed everything, or -1
     * @param lostData whether it found flushed records missing
     */
    static void register(Draft draft, Registration registration, long cleanStopEpoch, boolean lostData) {
        int id = registration.brokerId();
        Broker previous = draft.image().lastKnownBroker(id);
        Broker holder = draft.image().broker(id);
        boolean draining = holder != null && holder.draining();
        draft.add(new BrokerChanged(
                new Broker(registration, draft.image().version() + 1, Broker.State.FENCED, draining)));
        if (previous == null) {
            return;
        }
        boolean keptDisks = !lostData
                && registration
                        .directoryIds()
                        .containsAll(previous.registration().directoryIds());
        boolean stoppedCleanly = cleanStopEpoch == previous.epoch();
        editPartitionsOf(draft, id, (topic, edit) -> {
            boolean flushedAll =
                    stoppedCleanly || TopicPolicy.syncedBeforeAcknowledging(topic, previous, draft.image());
            return keptDisks && flushedAll ? edit.leave(id) : edit.distrust(id);
        });
    }

    /** The default comes from the controller's file where the broker's has none, so it can change with the controller. */
    static void setDefaultMinIsr(Draft draft, Broker broker, int minIsr) {
        if (broker.registration().defaultMinIsr() != minIsr) {
            draft.add(new BrokerChanged(new Broker(
                    broker.registration().withDefaultMinIsr(minIsr),
                    broker.epoch(),
                    broker.state(),
                    broker.draining())));
            editPartitionsOf(draft, broker.id(), (topic, edit) -> edit);
        }
    }

    /** A broker that turns active takes the leaderless partitions it is eligible for; any other gives up its own. */
    static void changeState(Draft draft, Broker broker, Broker.State state) {
        draft.add(new BrokerChanged(broker.withState(state)));
        editPartitionsOf(
                draft, broker.id(), (topic, edit) -> state == Broker.State.ACTIVE ? edit : edit.leave(broker.id()));
        if (state == Broker.State.ACTIVE
                && !broker.draining()
                && partitionsOf(broker.id(), draft.image()).findAny().isEmpty()) {
            beginEvening(draft);
        }
    }

    /** The controller empties a draining broker by itself. */
    static Outcome<Boolean> drain(Draft draft, int brokerId, boolean draining) {
        ClusterImage image = draft.image();
        Broker broker = image.broker(brokerId);
        if (broker == null) {
            return unknownBroker(brokerId);
        }
        if (broker.draining() == draining) {
            return Outcome.ok(true);
        }
        long others = image.brokers().stream()
                .filter(other -> other.id() != brokerId && !other.draining())
                .count();
        if (draining && others == 0) {
            return Outcome.refused(
                    ErrorCode.INVALID_REPLICATION_FACTOR,
                    "Draining broker " + brokerId + " would leave no broker to hold replicas.");
        }
        Optional<String> objection = draining ? objectionToDraining(brokerId, others, image) : Optional.empty();
        if (objection.isPresent()) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, objection.get());
        }
        draft.add(new BrokerChanged(broker.withDraining(draining)));
        if (!draining) {
            beginEvening(draft);
        }
        return Outcome.ok(true);
    }

    /** A broker that is down may go with its replicas, which are then rebuilt without the usual wait. */
    static Outcome<Boolean> unregister(Draft draft, int brokerId, boolean votes, boolean repeated) {
        ClusterImage image = draft.image();
        Broker broker = image.broker(brokerId);
        if (broker == null) {
            return repeated && image.lastKnownBroker(brokerId) != null ? Outcome.ok(true) : unknownBroker(brokerId);
        }
        long replicas = partitionsOf(brokerId, image).count();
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
        return Outcome.ok(true);
    }

    private static Optional<String> objectionToDraining(int brokerId, long others, ClusterImage image) {
        List<Integer> takers = image.brokers().stream()
                .filter(other -> other.isActive() && !other.draining())
                .map(Broker::id)
                .toList();
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                List<Integer> target = partition.target();
                if (target.contains(brokerId) && (target.size() > others || target.containsAll(takers))) {
                    long running = takers.stream().filter(id -> id != brokerId).count();
                    return Optional.of("Draining broker " + brokerId + " would leave too few replicas: " + topic.name()
                            + "-" + index + " needs " + target.size() + ", and " + running
                            + " running broker(s) would be left. Add a broker, or lower the replication factor.");
                }
                index++;
            }
        }
        return Optional.empty();
    }

    private static void beginEvening(Draft draft) {
        if (draft.image().evening() == Evening.NONE && draft.image().partitionCount() > 0) {
            draft.add(new EveningChanged(Evening.AUTOMATIC));
        }
    }

    static Stream<Partition> partitionsOf(int brokerId, ClusterImage image) {
        return image.topics().stream()
                .flatMap(topic -> topic.indexesOn(brokerId).stream().map(topic.partitions()::get));
    }

    private static <T> Outcome<T> unknownBroker(int brokerId) {
        return Outcome.refused(ErrorCode.BROKER_ID_NOT_REGISTERED, "Broker " + brokerId + " is not registered.");
    }

    private static void editPartitionsOf(
            Draft draft, int brokerId, BiFunction<Topic, PartitionEdit, PartitionEdit> editor) {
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
