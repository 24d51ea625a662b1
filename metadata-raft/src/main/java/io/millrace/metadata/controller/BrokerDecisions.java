package io.millrace.metadata.controller;

import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Registration;
import io.millrace.metadata.image.Topic;
import java.util.function.BiFunction;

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
        Broker previous = draft.image().broker(id);
        draft.add(new BrokerChanged(new Broker(registration, draft.image().version() + 1, Broker.State.FENCED)));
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

    /** A broker that turns active takes the leaderless partitions it is eligible for; any other gives up its own. */
    static void changeState(Draft draft, Broker broker, Broker.State state) {
        draft.add(new BrokerChanged(broker.withState(state)));
        editPartitionsOf(
                draft, broker.id(), (topic, edit) -> state == Broker.State.ACTIVE ? edit : edit.leave(broker.id()));
    }

    private static void editPartitionsOf(
            Draft draft, int brokerId, BiFunction<Topic, PartitionEdit, PartitionEdit> editor) {
        ClusterImage image = draft.image();
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition before : topic.partitions()) {
                if (before.replicas().contains(brokerId)) {
                    Partition after = editor.apply(topic, new PartitionEdit(topic, before, image))
                            .result();
                    if (!after.equals(before)) {
                        draft.put(new PartitionId(topic.id(), index), after);
                    }
                }
                index++;
            }
        }
    }
}
