package io.millrace.system.simulation;

import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Pipe;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** Makes a broker's controller link look like that of release 0.1.0, which announces nothing and reads only level 1. */
final class SimOldRelease {
    private final Timeline time;
    private final Set<UUID> incarnations = new HashSet<>();

    SimOldRelease(Timeline time) {
        this.time = time;
    }

    boolean wasRunBy(RegisteredBroker broker) {
        return incarnations.contains(broker.registration().incarnation());
    }

    Dialer<BrokerMessage, ControllerMessage> around(Dialer<BrokerMessage, ControllerMessage> dialer) {
        return (address, replies) ->
                mapped(dialer.dial(address, mapped(replies, this::requireReadable)), this::withoutAnnouncement);
    }

    private BrokerMessage withoutAnnouncement(BrokerMessage message) {
        if (!message.hasHello()) {
            return message;
        }
        incarnations.add(
                MetadataProtos.uuid(message.getHello().getRegistration().getIncarnation()));
        return message.toBuilder()
                .setHello(message.getHello().toBuilder().clearAnnouncement().clearHistoryId())
                .build();
    }

    private ControllerMessage requireReadable(ControllerMessage message) {
        if (message.hasChange() || message.hasSnapshot()) {
            for (MetadataRecord record : MetadataCodec.decode(
                            message.hasChange() ? message.getChange() : message.getSnapshot())
                    .records()) {
                time.require(
                        record.requiredLevel() == FeatureLevel.V1 && !(record instanceof MetadataRecord.LevelFinalized),
                        () -> "a broker of the old release was sent " + record);
            }
        }
        return message;
    }

    static <T> Pipe<T> mapped(Pipe<T> pipe, UnaryOperator<T> mapper) {
        return new Pipe<>() {
            @Override
            public void send(T message) {
                pipe.send(mapper.apply(message));
            }

            @Override
            public void close() {
                pipe.close();
            }
        };
    }
}
