package io.millrace.metadata.link;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ControllerConfig;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.Heartbeat;
import io.millrace.metadata.proto.HeartbeatAck;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.metadata.proto.Rejection;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers a broker, sends its heartbeats and admin calls, and follows the metadata (KIP-631). It does so over one
 * stream, which it reconnects to whichever controller is active. Public methods may be called on any thread.
 */
public final class ControllerLink {
    private static final Logger LOG = LoggerFactory.getLogger(ControllerLink.class);
    private static final long REDIAL_DELAY_MS = 20;
    private static final long IDLE_REDIAL_DELAY_MS = 200;
    private static final long WARNING_INTERVAL_MS = 10_000;
    /** How many session timeouts to wait for a previous process with this broker id to be fenced. */
    private static final int TIMEOUTS_BEFORE_GIVING_UP = 5;

    private static final int MIN_HEARTBEATS_PER_TIMEOUT = 4;

    /** The controller sends only so much metadata that no heartbeat has confirmed, so this much is confirmed at once. */
    private static final int CONFIRM_AFTER_BYTES = 256 << 10;

    /** Receives, on the link's loop, each image in which this process is registered. */
    public interface Listener {
        /** Without a {@code change}, anything may differ from the last image. */
        void onImage(ClusterImage image, @Nullable MetadataChange change);

        void onRejected(RegistrationRejectedException rejection);
    }

    private final ControllerLinkSettings settings;
    private final Loop loop;
    private final Dialer<BrokerMessage, ControllerMessage> dialer;
    private final PendingControllerCalls calls;
    private final CompletableFuture<Void> shutdownApproved = new CompletableFuture<>();
    private final Listener listener;

    private Hello hello = Hello.getDefaultInstance();
    private ClusterImage image = ClusterImage.EMPTY;
    private @Nullable RegisteredBroker self;
    private @Nullable LinkStream stream;
    private @Nullable Address leaderHint;
    private @Nullable Address timedOutController;
    private String foreignRejection = "";
    private Loop.Timer nextTick = () -> {};
    private int nextController;
    private long lastAckMs;
    private long lastWarningMs;
    private @Nullable RejectionRun rejectionRun;
    private boolean stopping;
    private boolean closed;
    private boolean wantFence;
    private volatile boolean recentContact;
    private volatile ControllerConfig controllerConfig = ControllerConfig.getDefaultInstance();

    public ControllerLink(
            ControllerLinkSettings settings,
            Loop loop,
            Dialer<BrokerMessage, ControllerMessage> dialer,
            Listener listener) {
        this.settings = settings;
        this.loop = loop;
        this.dialer = dialer;
        this.calls = new PendingControllerCalls(loop);
        this.listener = listener;
    }

    public void start(BrokerRegistration registration, LogDirState disk) {
        loop.execute(() -> {
            hello = Hello.newBuilder()
                    .setClusterId(settings.clusterId())
                    .setAnnouncement(NodeRelease.CURRENT.toAnnouncement())
                    .setRegistration(MetadataProtos.of(registration))
                    .setCleanStopEpoch(disk.cleanShutdownEpoch())
                    .setLostData(disk.lostData())
                    .setHoldsPartitions(disk.holdsPartitions())
                    .setSessionTimeoutMs(settings.asksForTimeout() ? settings.sessionTimeoutMs() : 0)
                    .build();
            lastAckMs = loop.nowMs();
            lastWarningMs = lastAckMs;
            dial();
            tick();
        });
    }

    /** Completes once the listener has seen whatever the call changed. */
    public CompletableFuture<Outcome<CallReply>> call(Call.Builder call, long timeoutMs) {
        var result = new CompletableFuture<Outcome<CallReply>>();
        loop.execute(() -> calls.add(call, timeoutMs, result, linkedPipe()));
        return result;
    }

    /** Dropped while there is no active controller. */
    public void send(PartitionNews news) {
        send(BrokerMessage.newBuilder().setNews(news).build());
    }

    public void send(LoadReport load) {
        send(BrokerMessage.newBuilder().setLoad(load).build());
    }

    private void send(BrokerMessage message) {
        loop.execute(() -> {
            Pipe<BrokerMessage> pipe = linkedPipe();
            if (pipe != null) {
                pipe.send(message);
            }
        });
    }

    /** Asks the controller to elect other leaders for this broker's partitions. Completes when that has committed. */
    public CompletableFuture<Void> controlledShutdown() {
        loop.execute(() -> {
            stopping = true;
            heartbeat();
        });
        return shutdownApproved;
    }

    /** Asks to be fenced, or to be unfenced again. */
    public void setWantFence(boolean wanted) {
        loop.execute(() -> {
            wantFence = wanted;
            heartbeat();
        });
    }

    /** The topic defaults in the last controller's settings file. Known before this broker is first unfenced. */
    public Map<String, String> controllerTopicDefaults() {
        return controllerConfig.getTopicDefaultsMap();
    }

    /** Whether a controller has responded within the session timeout. If none has, the image may be stale. */
    public boolean hasRecentContact() {
        return recentContact;
    }

    public void close() {
        loop.execute(this::closeNow);
    }

    private void closeNow() {
        closed = true;
        if (stream != null) {
            stream.end();
        }
    }

    private @Nullable Pipe<BrokerMessage> linkedPipe() {
        return stream != null && stream.linked ? stream.pipe : null;
    }

    private void dial() {
        if (closed) {
            return;
        }
        List<Address> controllers = settings.controllers().addresses(recentContact);
        stream = new LinkStream(leaderHint != null ? leaderHint : nextAmong(controllers));
        leaderHint = null;
        timedOutController = null;
        stream.pipe.send(BrokerMessage.newBuilder()
                .setHello(hello.toBuilder()
                        .setRegistered(self != null)
                        .setHistoryId(image.historyId())
                        .setImageVersion(image.version())
                        .setVoters(settings.controllers().voters()))
                .build());
        heartbeat();
    }

    /** Skips the controller that has just timed out: a second timeout would exceed this broker's session. */
    private Address nextAmong(List<Address> controllers) {
        boolean skips =
                controllers.get((nextController + 1) % controllers.size()).equals(timedOutController);
        nextController = (nextController + (skips ? 2 : 1)) % controllers.size();
        return controllers.get(nextController);
    }

    private void tick() {
        if (closed) {
            return;
        }
        // Half a session timeout leaves time to reach the next controller before it fences this broker.
        if (stream != null && loop.nowMs() - stream.lastMessageMs > controllerTimeoutMs() / 2) {
            timedOutController = stream.address;
            stream.end();
        }
        heartbeat();
        recentContact &= loop.nowMs() - lastAckMs <= sessionTimeoutMs();
        if (loop.nowMs() - Math.max(lastAckMs, lastWarningMs) > WARNING_INTERVAL_MS) {
            lastWarningMs = loop.nowMs();
            LOG.warn(
                    "No active controller answers among {}{}",
                    settings.controllers().addresses(false),
                    foreignRejection);
        }
        long longestMs =
                Math.max(1, Math.min(controllerTimeoutMs(), settings.sessionTimeoutMs()) / MIN_HEARTBEATS_PER_TIMEOUT);
        nextTick = loop.schedule(Math.min(settings.heartbeatIntervalMs(), longestMs), this::tick);
    }

    /** The controller's own session timeout, which applies until a Hello has asked for a longer one. */
    private long controllerTimeoutMs() {
        long told = controllerConfig.getSessionTimeoutMs();
        return told > 0 ? told : settings.sessionTimeoutMs();
    }

    private long sessionTimeoutMs() {
        return Math.max(controllerTimeoutMs(), hello.getSessionTimeoutMs());
    }

    private void adopt(ControllerConfig config) {
        long beforeMs = controllerTimeoutMs();
        controllerConfig = config;
        if (controllerTimeoutMs() < beforeMs) {
            nextTick.cancel();
            nextTick = loop.schedule(0, this::tick);
        }
    }

    private void heartbeat() {
        if (stream != null) {
            var heartbeat = Heartbeat.newBuilder()
                    .setImageVersion(image.version())
                    .setStopping(stopping)
                    .setWantFence(wantFence);
            stream.unconfirmedBytes = 0;
            stream.pipe.send(BrokerMessage.newBuilder().setHeartbeat(heartbeat).build());
        }
    }

    private void adopt(ClusterImage newImage, @Nullable MetadataChange change) {
        image = newImage;
        int brokerId = hello.getRegistration().getBrokerId();
        UUID incarnation = MetadataProtos.uuid(hello.getRegistration().getIncarnation());
        RegisteredBroker registered = image.broker(brokerId);
        if (registered == null || !registered.registration().incarnation().equals(incarnation)) {
            if (self != null) {
                fail(
                        registered == null
                                ? "broker " + brokerId + " has been removed from the cluster"
                                : "another process has registered as broker " + brokerId);
            }
            return;
        }
        RegisteredBroker previous = self;
        self = registered;
        if (!registered.equals(previous) || change == null) {
            heartbeat(); // Reports catching up before the next tick.
        }
        listener.onImage(image, previous == null ? null : change);
        if (registered.state() == RegisteredBroker.State.STOPPED) {
            shutdownApproved.complete(null);
        }
    }

    /**
     * A controller that is new, or was paused, restarts the session of the process that holds this broker id. So this
     * broker's wait for that process to be fenced restarts too.
     */
    private void onRejection(Rejection rejection) {
        if (rejection.getForeign() && settings.controllers().hasSeveralAddresses()) {
            // A former voter's address may belong to another cluster by now, so try the other addresses.
            foreignRejection = "; one rejects this broker, since " + rejection.getReason();
            return;
        }
        hello = hello.toBuilder().setHolderEpoch(rejection.getHolderEpoch()).build();
        long nowMs = loop.nowMs();
        RejectionRun before = rejectionRun;
        long sinceMs = before != null
                        && before.controllerEpoch == rejection.getControllerEpoch()
                        && before.historyId == rejection.getHistoryId()
                        && nowMs - before.lastMs < sessionTimeoutMs()
                ? before.sinceMs
                : nowMs;
        rejectionRun = new RejectionRun(rejection.getControllerEpoch(), rejection.getHistoryId(), sinceMs, nowMs);
        if (!rejection.getTemporary() || nowMs - sinceMs > TIMEOUTS_BEFORE_GIVING_UP * sessionTimeoutMs()) {
            fail(rejection.getReason());
        }
    }

    private void fail(String reason) {
        closeNow();
        listener.onRejected(new RegistrationRejectedException(reason));
    }

    /** An unbroken run of rejections by one controller. */
    private record RejectionRun(long controllerEpoch, long historyId, long sinceMs, long lastMs) {}

    /** One stream to one address. */
    private final class LinkStream {
        final Address address;
        final Pipe<BrokerMessage> pipe;
        long lastMessageMs = loop.nowMs();
        long unconfirmedBytes;
        /** The other end is the active controller, and this broker is registered there. */
        boolean linked;

        LinkStream(Address address) {
            this.address = address;
            pipe = dialer.dial(address, Pipe.into(loop, this::onMessage, this::end));
        }

        private void onMessage(ControllerMessage message) {
            if (stream != this) {
                return;
            }
            unconfirmedBytes +=
                    message.getSnapshot().size() + message.getChange().size();
            switch (message.getKindCase()) {
                case SNAPSHOT -> adopt(MetadataCodec.decodeSnapshot(message.getSnapshot()), null);
                case CHANGE -> {
                    MetadataChange change = MetadataCodec.decode(message.getChange());
                    adopt(image.apply(change), change);
                }
                case REPLY -> calls.onReply(message.getReply());
                case HEARTBEAT_ACK -> onAcknowledged(message.getHeartbeatAck());
                case REDIRECT ->
                    leaderHint = message.getRedirect().hasLeader()
                            ? MetadataProtos.address(message.getRedirect().getLeader())
                            : null;
                case REJECTION -> onRejection(message.getRejection());
                case KIND_NOT_SET -> {}
            }
            if (unconfirmedBytes >= CONFIRM_AFTER_BYTES) {
                heartbeat();
            }
            lastMessageMs = loop.nowMs();
        }

        private void onAcknowledged(HeartbeatAck ack) {
            settings.controllers().update(ack.getVoters());
            if (ack.hasConfig()) {
                adopt(ack.getConfig());
            }
            foreignRejection = "";
            if (ack.getMetadataPending()) {
                return;
            }
            lastAckMs = loop.nowMs();
            recentContact = true;
            if (!linked && self != null) {
                linked = true;
                calls.sendAll(pipe);
            }
        }

        void end() {
            if (stream != this) {
                return;
            }
            stream = null;
            pipe.close();
            // An election takes a moment, so ask often at first.
            boolean recent = loop.nowMs() - lastAckMs < sessionTimeoutMs();
            loop.schedule(recent ? REDIAL_DELAY_MS : IDLE_REDIAL_DELAY_MS, ControllerLink.this::dial);
        }
    }
}
