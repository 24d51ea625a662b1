package io.millrace.system.simulation;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.runtime.Pipe;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** Invariants of what a controller sends on one broker's stream. */
final class MetadataStreamInvariants {
    private final Timeline time;
    private final Supplier<ClusterImage> committed;
    private final Map<Long, Long> versionsAtCall = new HashMap<>();
    private long version;

    private MetadataStreamInvariants(Timeline time, Supplier<ClusterImage> committed) {
        this.time = time;
        this.committed = committed;
    }

    static Function<Pipe<ControllerMessage>, Pipe<BrokerMessage>> around(
            Function<Pipe<ControllerMessage>, Pipe<BrokerMessage>> controller,
            Timeline time,
            Supplier<ClusterImage> committed) {
        return out -> {
            var stream = new MetadataStreamInvariants(time, committed);
            return SimOldRelease.mapped(controller.apply(SimOldRelease.mapped(out, stream::check)), stream::observe);
        };
    }

    private BrokerMessage observe(BrokerMessage message) {
        if (message.hasHello()) {
            version = message.getHello().getImageVersion();
        } else if (message.hasCall()) {
            versionsAtCall.putIfAbsent(
                    message.getCall().getId(), committed.get().version());
        }
        return message;
    }

    private ControllerMessage check(ControllerMessage message) {
        long before = version;
        if (message.hasSnapshot()) {
            version = MetadataCodec.decode(message.getSnapshot()).baseVersion();
            time.require(version >= before, () -> "a snapshot took a broker from version " + before + " to " + version);
        } else if (message.hasChange()) {
            MetadataChange change = MetadataCodec.decode(message.getChange());
            time.require(
                    change.baseVersion() == before,
                    () -> "a broker at version " + before + " was sent a change to " + change.baseVersion());
            version += change.records().size();
        } else if (message.hasReply()) {
            time.require(
                    version >= versionsAtCall.get(message.getReply().getId()),
                    () -> "a response overtook a change that had committed before its call");
        } else if (message.hasHeartbeatAck() && !message.getHeartbeatAck().getMetadataPending()) {
            time.require(
                    version == committed.get().version(),
                    () -> "a broker at version " + before + " was told that it is current");
        }
        return message;
    }
}
