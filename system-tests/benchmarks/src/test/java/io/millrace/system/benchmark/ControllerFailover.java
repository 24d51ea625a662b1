package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.Heartbeat;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.StoredChange;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.net.NettyLoop;
import io.netty.channel.DefaultEventLoop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.zip.InflaterInputStream;

/**
 * A standby controller becomes active, and all brokers connect at once. They have missed the last change of the controller
 * before. The brokers are stand-ins on one thread, which track the version of their image and build none.
 */
final class ControllerFailover {
    record Times(long longestSilenceNs, long untilCurrentNs) {}

    private final DefaultEventLoop controllerThread = new DefaultEventLoop();
    private final DefaultEventLoop brokerThread = new DefaultEventLoop();
    private final DefaultEventLoop encoderThread = new DefaultEventLoop();
    private final CompletableFuture<Long> allCurrentNs = new CompletableFuture<>();
    private final List<StandIn> brokers = new ArrayList<>();
    private final InstantLog log;
    private long lastHeartbeatNs;
    private long longestSilenceNs;
    private volatile boolean settled;
    private final CompletableFuture<Long> silenceWhenSettledNs = new CompletableFuture<>();
    private int nextToHeartbeat;

    private ControllerFailover(ClusterImage image) {
        var loop = new NettyLoop(controllerThread, allCurrentNs::completeExceptionally);
        log = new InstantLog(
                image,
                own -> LargeCluster.controller(loop, own, address -> new CompletableFuture<>(), encoderThread),
                (committed, atNs) -> {});
    }

    /** @param brokersHaveImages false if every broker needs a snapshot */
    static Times run(ClusterImage image, boolean brokersHaveImages) throws Exception {
        var failover = new ControllerFailover(image);
        try {
            return failover.time(brokersHaveImages);
        } finally {
            for (var thread : List.of(failover.brokerThread, failover.controllerThread, failover.encoderThread)) {
                thread.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
            }
        }
    }

    private Times time(boolean brokersHaveImages) throws Exception {
        commit(new ControllerElected(1, 1, 1));
        ClusterImage known = brokersHaveImages ? log.committed() : ClusterImage.EMPTY;
        commit(new ProducerIdsReserved(1000));

        long startNs = System.nanoTime();
        lastHeartbeatNs = startNs;
        log.controller.onElected(2);
        brokerThread
                .submit(() -> log.committed().brokers().forEach(broker -> brokers.add(new StandIn(broker, known))))
                .sync();
        brokerThread.scheduleWithFixedDelay(
                () -> brokers.get(nextToHeartbeat++ % brokers.size()).heartbeat(), 0, 1, TimeUnit.MILLISECONDS);
        long endNs = allCurrentNs.get(5, TimeUnit.MINUTES);
        // The new controller's own work may go on after the brokers are current.
        brokerThread.schedule(() -> settled = true, 1, TimeUnit.SECONDS);
        return new Times(silenceWhenSettledNs.get(1, TimeUnit.MINUTES), endNs - startNs);
    }

    private void commit(MetadataRecord record) {
        log.append(new MetadataChange(log.committed().version(), List.of(record)));
    }

    /** On the controller's thread. */
    private void onHeartbeatHandled() {
        long nowNs = System.nanoTime();
        longestSilenceNs = Math.max(longestSilenceNs, nowNs - lastHeartbeatNs);
        lastHeartbeatNs = nowNs;
        if (settled) {
            silenceWhenSettledNs.complete(longestSilenceNs);
        }
    }

    /** Reads only the first field, since decoding a hundred snapshots on this machine would time the brokers. */
    private static long versionOf(ByteString snapshot) {
        try (var inflating = new InflaterInputStream(snapshot.substring(1).newInput())) {
            var fields = CodedInputStream.newInstance(inflating);
            assertThat(WireFormat.getTagFieldNumber(fields.readTag())).isEqualTo(StoredChange.VERSION_FIELD_NUMBER);
            return fields.readInt64();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class StandIn implements Pipe<ControllerMessage> {
        private final Loop loop = new NettyLoop(brokerThread, allCurrentNs::completeExceptionally);
        private final Pipe<BrokerMessage> toController = log.controller.accept(this);
        private long version;

        StandIn(RegisteredBroker broker, ClusterImage known) {
            version = known.version();
            toController.send(BrokerMessage.newBuilder()
                    .setHello(Hello.newBuilder()
                            .setClusterId("large")
                            .setAnnouncement(NodeRelease.CURRENT.toAnnouncement())
                            .setRegistration(MetadataProtos.of(broker.registration()))
                            .setHistoryId(known.historyId())
                            .setImageVersion(version))
                    .build());
            heartbeat();
        }

        void heartbeat() {
            toController.send(BrokerMessage.newBuilder()
                    .setHeartbeat(Heartbeat.newBuilder().setImageVersion(version))
                    .build());
        }

        @Override
        public void send(ControllerMessage message) {
            // The transport copies each message on the sender's thread.
            assertThat(message.toByteArray()).isNotEmpty();
            if (message.hasHeartbeatAck()) {
                onHeartbeatHandled();
            } else {
                loop.execute(() -> onMetadata(message));
            }
        }

        @Override
        public void close() {
            allCurrentNs.completeExceptionally(new AssertionError("The controller closed a broker's stream"));
        }

        private void onMetadata(ControllerMessage message) {
            if (message.hasSnapshot()) {
                version = versionOf(message.getSnapshot());
                heartbeat();
            } else {
                MetadataChange change = MetadataCodec.decode(message.getChange());
                assertThat(change.baseVersion()).isEqualTo(version);
                version += change.records().size();
            }
            ClusterImage committed = log.committed();
            if (committed.controllerEpoch() == 2
                    && brokers.stream().allMatch(broker -> broker.version == committed.version())) {
                allCurrentNs.complete(System.nanoTime());
            }
        }
    }
}
