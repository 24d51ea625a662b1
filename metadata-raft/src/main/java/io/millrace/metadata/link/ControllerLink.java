package io.millrace.metadata.link;

import io.millrace.metadata.Address;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.Registration;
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
import io.millrace.metadata.runtime.Dialer;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.Pipe;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers a broker, keeps it alive with heartbeats, and follows the metadata, over one stream that it moves to
 * whichever controller is active. Public methods may be called on any thread.
 */
public final class ControllerLink {
    private static final Logger LOG = LoggerFactory.getLogger(ControllerLink.class);
    private static final long REDIAL_DELAY_MS = 20;
    private static final long IDLE_REDIAL_DELAY_MS = 200;
    private static final long COMPLAINT_INTERVAL_MS = 10_000;
    /** How many session timeouts a dead predecessor is given to be fenced. */
    private static final int TIMEOUTS_BEFORE_GIVING_UP = 5;

    private static final int MIN_HEARTBEATS_PER_TIMEOUT = 4;

    /** Hears, on the link's loop, of each image that has this process registered. */
    public interface Listener {
        /** Without a {@code change}, anything may differ from the last image. */
        void onImage(ClusterImage image, @Nullable MetadataChange change);

        void onRejected(RejectedException rejection);
    }

    private final LinkSettings settings;
    private final Loop loop;
    private final Dialer<BrokerMessage, ControllerMessage> dialer;
    private final PendingCalls calls;
    private final CompletableFuture<Void> handedOver = new CompletableFuture<>();
    private final Listener listener;

    private Hello hello = Hello.getDefaultInstance();
    private ClusterImage image = ClusterImage.EMPTY;
    private @Nullable Broker self;
    private @Nullable Attempt attempt;
    private @Nullable Address hint;
    private @Nullable Address silent;
    private String foreigner = "";
    private Loop.Timer nextTick = () -> {};
    private int nextController;
    private long linkedMs;
    private long complainedMs;
    private @Nullable Rejected rejected;
    private boolean stopping;
    private boolean closed;
    private boolean wantFence;
    private volatile boolean inTouch;
    private volatile ControllerConfig controllerConfig = ControllerConfig.getDefaultInstance();

    public ControllerLink(
            LinkSettings settings, Loop loop, Dialer<BrokerMessage, ControllerMessage> dialer, Listener listener) {
        this.settings = settings;
        this.loop = loop;
        this.dialer = dialer;
        this.calls = new PendingCalls(loop);
        this.listener = listener;
    }

    public void start(Registration registration, DiskState disk) {
        loop.execute(() -> {
            hello = Hello.newBuilder()
                    .setClusterId(settings.clusterId())
                    .setRegistration(Protos.of(registration))
                    .setCleanStopEpoch(disk.cleanStopEpoch())
                    .setLostData(disk.lostData())
                    .setHoldsPartitions(disk.holdsPartitions())
                    .setSessionTimeoutMs(settings.asksForTimeout() ? settings.sessionTimeoutMs() : 0)
                    .build();
            linkedMs = loop.nowMs();
            complainedMs = linkedMs;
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

    /** Dropped while there is no controller. */
    public void tell(PartitionNews news) {
        tell(BrokerMessage.newBuilder().setNews(news).build());
    }

    public void tell(LoadReport load) {
        tell(BrokerMessage.newBuilder().setLoad(load).build());
    }

    private void tell(BrokerMessage message) {
        loop.execute(() -> {
            Pipe<BrokerMessage> pipe = linkedPipe();
            if (pipe != null) {
                pipe.send(message);
            }
        });
    }

    /** Asks to be relieved of every leadership. Completes when that has committed, which takes a quorum. */
    public CompletableFuture<Void> handOver() {
        loop.execute(() -> {
            stopping = true;
            heartbeat();
        });
        return handedOver;
    }

    /** Asks to be fenced, or to be let in again. */
    public void setWantFence(boolean wanted) {
        loop.execute(() -> {
            wantFence = wanted;
            heartbeat();
        });
    }

    /** What the last controller's file says of topics. Known before this broker is first let in. */
    public Map<String, String> controllerTopicDefaults() {
        return controllerConfig.getTopicDefaultsMap();
    }

    /** Whether a controller has answered lately. If none has, the image may be out of date. */
    public boolean isInTouch() {
        return inTouch;
    }

    public void close() {
        loop.execute(this::giveUp);
    }

    private void giveUp() {
        closed = true;
        if (attempt != null) {
            attempt.end();
        }
    }

    private @Nullable Pipe<BrokerMessage> linkedPipe() {
        return attempt != null && attempt.linked ? attempt.pipe : null;
    }

    private void dial() {
        if (closed) {
            return;
        }
        List<Address> controllers = settings.controllers().addresses(inTouch);
        attempt = new Attempt(hint != null ? hint : nextAmong(controllers));
        hint = null;
        silent = null;
        attempt.pipe.send(BrokerMessage.newBuilder()
                .setHello(hello.toBuilder()
                        .setRegistered(self != null)
                        .setImageVersion(image.version())
                        .setVoters(settings.controllers().voters()))
                .build());
        heartbeat();
    }

    /** Waiting twice running for one that is frozen could get this broker fenced by its successor. */
    private Address nextAmong(List<Address> controllers) {
        boolean skips =
                controllers.get((nextController + 1) % controllers.size()).equals(silent);
        nextController = (nextController + (skips ? 2 : 1)) % controllers.size();
        return controllers.get(nextController);
    }

    private void tick() {
        if (closed) {
            return;
        }
        // Soon enough to reach a frozen controller's successor before that fences this broker.
        if (attempt != null && loop.nowMs() - attempt.heardMs > controllerTimeoutMs() / 2) {
            silent = attempt.address;
            attempt.end();
        }
        heartbeat();
        inTouch &= loop.nowMs() - linkedMs <= sessionTimeoutMs();
        if (loop.nowMs() - Math.max(linkedMs, complainedMs) > COMPLAINT_INTERVAL_MS) {
            complainedMs = loop.nowMs();
            LOG.warn(
                    "No active controller answers among {}{}",
                    settings.controllers().addresses(false),
                    foreigner);
        }
        long longestMs =
                Math.max(1, Math.min(controllerTimeoutMs(), settings.sessionTimeoutMs()) / MIN_HEARTBEATS_PER_TIMEOUT);
        nextTick = loop.schedule(Math.min(settings.heartbeatIntervalMs(), longestMs), this::tick);
    }

    /** What a controller waits for a broker that has not yet asked it for more. */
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
        if (attempt != null) {
            var heartbeat = Heartbeat.newBuilder()
                    .setImageVersion(image.version())
                    .setStopping(stopping)
                    .setWantFence(wantFence);
            attempt.pipe.send(BrokerMessage.newBuilder().setHeartbeat(heartbeat).build());
        }
    }

    private void adopt(ClusterImage newImage, @Nullable MetadataChange change) {
        image = newImage;
        int brokerId = hello.getRegistration().getBrokerId();
        UUID incarnation = Protos.uuid(hello.getRegistration().getIncarnation());
        Broker registered = image.broker(brokerId);
        if (registered == null || !registered.registration().incarnation().equals(incarnation)) {
            if (self != null) {
                fail(
                        registered == null
                                ? "broker " + brokerId + " has been removed from the cluster"
                                : "another process has registered as broker " + brokerId);
            }
            return;
        }
        Broker previous = self;
        self = registered;
        if (!registered.equals(previous) || change == null) {
            heartbeat(); // Shows that it has caught up, without waiting for the next tick.
        }
        listener.onImage(image, previous == null ? null : change);
        if (registered.state() == Broker.State.STOPPED) {
            handedOver.complete(null);
        }
    }

    /** A controller that is new, or was paused, gives the id's holder a fresh time-out, so the wait starts again too. */
    private void onRejection(Rejection rejection) {
        if (rejection.getForeign() && settings.controllers().hasSeveralAddresses()) {
            // A former voter's address may have been put to another use.
            foreigner = "; one turns this broker away, since " + rejection.getReason();
            return;
        }
        hello = hello.toBuilder().setHolderEpoch(rejection.getHolderEpoch()).build();
        long nowMs = loop.nowMs();
        Rejected before = rejected;
        long sinceMs = before != null
                        && before.controllerEpoch == rejection.getControllerEpoch()
                        && nowMs - before.lastMs < sessionTimeoutMs()
                ? before.sinceMs
                : nowMs;
        rejected = new Rejected(rejection.getControllerEpoch(), sinceMs, nowMs);
        if (!rejection.getTemporary() || nowMs - sinceMs > TIMEOUTS_BEFORE_GIVING_UP * sessionTimeoutMs()) {
            fail(rejection.getReason());
        }
    }

    private void fail(String reason) {
        giveUp();
        listener.onRejected(new RejectedException(reason));
    }

    /** An unbroken run of rejections by one controller. */
    private record Rejected(long controllerEpoch, long sinceMs, long lastMs) {}

    /** One stream to one address. */
    private final class Attempt {
        final Address address;
        final Pipe<BrokerMessage> pipe;
        long heardMs = loop.nowMs();
        /** The other end is the active controller, and this broker is registered there. */
        boolean linked;

        Attempt(Address address) {
            this.address = address;
            pipe = dialer.dial(address, Pipe.into(loop, this::onMessage, this::end));
        }

        private void onMessage(ControllerMessage message) {
            if (attempt != this) {
                return;
            }
            switch (message.getKindCase()) {
                case SNAPSHOT -> adopt(MetadataCodec.decodeSnapshot(message.getSnapshot()), null);
                case CHANGE -> {
                    MetadataChange change = MetadataCodec.decode(message.getChange());
                    adopt(image.apply(change), change);
                }
                case REPLY -> calls.onReply(message.getReply());
                case HEARTBEAT_ACK -> onAcknowledged(message.getHeartbeatAck());
                case REDIRECT ->
                    hint = message.getRedirect().hasLeader()
                            ? Protos.address(message.getRedirect().getLeader())
                            : null;
                case REJECTION -> onRejection(message.getRejection());
                case KIND_NOT_SET -> {}
            }
            heardMs = loop.nowMs();
        }

        private void onAcknowledged(HeartbeatAck ack) {
            settings.controllers().learn(ack.getVoters());
            if (ack.hasConfig()) {
                adopt(ack.getConfig());
            }
            foreigner = "";
            linkedMs = loop.nowMs();
            inTouch = true;
            if (!linked && self != null) {
                linked = true;
                calls.sendAll(pipe);
            }
        }

        void end() {
            if (attempt != this) {
                return;
            }
            attempt = null;
            pipe.close();
            // An election takes a moment, so ask often at first.
            boolean recent = loop.nowMs() - linkedMs < sessionTimeoutMs();
            loop.schedule(recent ? REDIAL_DELAY_MS : IDLE_REDIAL_DELAY_MS, ControllerLink.this::dial);
        }
    }
}
