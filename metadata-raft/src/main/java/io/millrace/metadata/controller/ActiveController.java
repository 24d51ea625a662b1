package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.Prober;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of the active controller for one controller epoch. It is dropped when leadership of the quorum is lost:
 * what is not in the image, brokers report again to the next active controller.
 */
final class ActiveController {
    private static final Logger LOG = LoggerFactory.getLogger(ActiveController.class);

    /** How long a call about releases waits for unfenced brokers to connect, as they do after a change of controller. */
    private static final long RECONNECT_WAIT_MS = 2000;

    private static final int PARTITIONS_PER_MIN_ISR_DECISION = 5000;

    private final ControllerSettings settings;
    private final Loop loop;
    private final MetadataLog log;
    private final MetadataFeeds feeds;
    private final DecisionQueue decisions;
    private final BrokerHeartbeatTracker heartbeats;
    private final UncleanRecovery uncleanRecovery;
    private final BalancerDriver balancerDriver;
    private final List<BrokerSession> streams = new ArrayList<>();
    private ClusterImage image;
    private long lastTickMs;
    private int votersBeingAdded;
    private boolean closed;

    ActiveController(
            ControllerSettings settings,
            Loop loop,
            MetadataLog log,
            Prober prober,
            Executor planner,
            MetadataFeeds feeds,
            ClusterImage image,
            Consumer<Throwable> onCommitFailure) {
        this.settings = settings;
        this.loop = loop;
        this.log = log;
        this.feeds = feeds;
        this.image = image;
        this.decisions = new DecisionQueue(loop, log, this::image, onCommitFailure);
        this.heartbeats = new BrokerHeartbeatTracker(settings.sessionTimeoutMs(), loop, prober, decisions);
        this.uncleanRecovery = new UncleanRecovery(settings.uncleanElections(), loop);
        this.balancerDriver = new BalancerDriver(loop, planner, decisions, settings.balancing(), image);
    }

    void open(long term) {
        long historyId = feeds.newHistoryId();
        decisions.submitUrgent(draft -> {
            Runnable afterFounding = draft.image().version() == 0 ? found(draft) : () -> {};
            draft.add(new ControllerElected(settings.nodeId(), term, historyId));
            RemoteDecisions.dropClaimOfOriginal(draft, log.copiedVersion());
            return () -> {
                LOG.info("Node {} is the active controller in epoch {}", settings.nodeId(), term);
                afterFounding.run();
            };
        });
        // A controller of an earlier release may have stored another default for the minimum ISR.
        decisions.offer(draft -> () -> applyMinIsr(draft.image().topics().iterator()));
        RegisteredBroker predecessor = image.broker(image.controllerId());
        if (predecessor != null && predecessor.id() != settings.nodeId()) {
            heartbeats.shortenFirstTimeout(predecessor);
        }
        lastTickMs = loop.nowMs();
        tick();
    }

    void close() {
        closed = true;
        decisions.close();
        List.copyOf(streams).forEach(BrokerSession::close);
    }

    ControllerSettings settings() {
        return settings;
    }

    ClusterImage image() {
        return image;
    }

    long nowMs() {
        return loop.nowMs();
    }

    DecisionQueue decisions() {
        return decisions;
    }

    BrokerHeartbeatTracker heartbeats() {
        return heartbeats;
    }

    UncleanRecovery uncleanRecovery() {
        return uncleanRecovery;
    }

    BalancerDriver balancerDriver() {
        return balancerDriver;
    }

    void onChange(ClusterImage newImage, MetadataChange change) {
        ChangeLogger.log(image, newImage, change);
        int levelBefore = image.features().level();
        image = newImage;
        if (image.features().level() != levelBefore) {
            LOG.info("The cluster is at feature level {}", image.features().level());
            // A broker whose registration is still waiting has not been counted, and could not read this change.
            List.copyOf(streams).forEach(this::rejectIfUnsupported);
        }
        uncleanRecovery.forgetPartitionsWithLeader(image);
        balancerDriver.onChange(image, change);
        streams.forEach(stream -> stream.feed().advance());
    }

    BrokerSession onHello(Hello hello, Pipe<ControllerMessage> out) {
        var stream = new BrokerSession(this, out, feeds.newFeed(out), hello);
        if (!hello.getClusterId().equals(settings.clusterId())) {
            stream.reject(RegistrationCheck.foreign("its storage was formatted for cluster " + hello.getClusterId()
                    + ", but the controller belongs to cluster " + settings.clusterId()));
        } else if (RegistrationCheck.isDifferentQuorum(hello.getVoters(), log.voters())) {
            stream.reject(RegistrationCheck.foreign("node " + settings.nodeId() + " has founded a quorum of its own"));
        } else if (hello.getImageVersion() > image.version()) {
            stream.close(); // The broker has seen a later controller, so this one is stale.
        } else if (!rejectIfUnsupported(stream)) {
            streams.add(stream);
            stream.announceIfRecovered(hello.getVoters(), log.voters());
            stream.feed().start(hello.getImageVersion(), hello.getHistoryId());
            decisions.submitUrgent(draft -> register(draft, stream, hello));
        }
        return stream;
    }

    void onClosed(BrokerSession stream) {
        RegisteredBroker broker = image.broker(stream.registration().brokerId());
        if (streams.remove(stream) && broker != null && !closed) {
            heartbeats.check(broker, isLinked(broker));
        }
    }

    VoterSet voters() {
        return log.voters();
    }

    /** Runs {@code onUnknown} if the outcome is unknown: the broker must repeat the call to the next controller. */
    void changeVoters(Call call, Consumer<Outcome<Done>> onOutcome, Runnable onUnknown) {
        BiConsumer<Outcome<Done>, @Nullable Throwable> respond =
                (outcome, failure) -> loop.execute(failure == null ? () -> onOutcome.accept(outcome) : onUnknown);
        if (call.hasRemoveVoter()) {
            // Queued like an addition, so that the two start in the order of their requests.
            decisions.submitUrgent(draft -> () ->
                    log.removeVoter(call.getRemoveVoter(), call.getRepeated()).whenComplete(respond));
            return;
        }
        // The new voter is checked against the feature level. So a level that is being raised commits first, and none
        // is raised meanwhile.
        votersBeingAdded++;
        decisions.submitUrgent(draft -> () -> log.addVoter(call.getAddVoter(), call.getRepeated())
                .whenComplete((outcome, failure) -> loop.execute(() -> votersBeingAdded--))
                .whenComplete(respond));
    }

    /** Asks the voters afresh for each call, since one may have gone back to an older release since it last answered. */
    void queryReleases(Consumer<Map<Integer, NodeRelease>> onVoters) {
        queryReleases(onVoters, loop.nowMs() + RECONNECT_WAIT_MS);
    }

    private void queryReleases(Consumer<Map<Integer, NodeRelease>> onVoters, long deadlineMs) {
        if (closed) {
            return;
        }
        if (loop.nowMs() < deadlineMs
                && image.brokers().stream().anyMatch(broker -> broker.isActive() && !isLinked(broker))) {
            loop.schedule(BrokerHeartbeatTracker.TICK_MS, () -> queryReleases(onVoters, deadlineMs));
        } else {
            log.queryVoterReleases().thenAccept(voters -> loop.execute(() -> onVoters.accept(voters)));
        }
    }

    /**
     * Releases are never stored, since a controller of release 0.1.0 would erase them. A node's release is known while
     * its broker is connected and its voter has answered.
     */
    UpgradeStatus upgradeStatus(ClusterImage current, Map<Integer, NodeRelease> voters) {
        Set<Integer> voterIds = log.voters().getAddressesMap().keySet();
        var releases = new HashMap<>(voters);
        for (RegisteredBroker broker : current.brokers()) {
            Optional<NodeRelease> own = streams.stream()
                    .filter(stream -> stream.belongsTo(broker))
                    .map(BrokerSession::release)
                    .findAny();
            // The two differ if the node has restarted since its voter answered.
            if (own.isPresent() && (!voterIds.contains(broker.id()) || own.get().equals(voters.get(broker.id())))) {
                releases.put(broker.id(), own.get());
            } else {
                releases.remove(broker.id());
            }
        }
        List<Integer> brokerIds =
                current.brokers().stream().map(RegisteredBroker::id).toList();
        return new UpgradeStatus(
                current.features().level(),
                settings.nodeId(),
                UpgradeStatus.membersOf(brokerIds, voterIds, releases::get),
                votersBeingAdded > 0);
    }

    /** Reports brokers that are not voters as observers, as KRaft does, since they follow the metadata log. */
    QuorumReport describeQuorum() {
        var report = log.describe().toBuilder();
        var observers = new TreeMap<Integer, QuorumReport.Member>();
        report.getObserversList().forEach(controller -> observers.put(controller.getId(), controller));
        for (BrokerSession stream : streams) {
            int id = stream.registration().brokerId();
            observers.put(
                    id,
                    observers.getOrDefault(id, QuorumReport.Member.getDefaultInstance()).toBuilder()
                            .setId(id)
                            .setEndOffset(Math.max(0, report.getHighWatermark() - stream.lag()))
                            .setSilentMs(stream.silentMs())
                            .build());
        }
        report.getVotersList().forEach(voter -> observers.remove(voter.getId()));
        return report.clearObservers().addAllObservers(observers.values()).build();
    }

    /** Takes the topics a few at a time, so that heartbeats are handled in between. */
    private void applyMinIsr(Iterator<Topic> topics) {
        var ids = new ArrayList<UUID>();
        int partitions = 0;
        while (partitions < PARTITIONS_PER_MIN_ISR_DECISION && topics.hasNext()) {
            Topic topic = topics.next();
            ids.add(topic.id());
            partitions += topic.partitionCount();
        }
        if (ids.isEmpty()) {
            return;
        }
        decisions.submitUrgent(draft -> {
            for (UUID id : ids) {
                Topic topic = draft.image().topic(id);
                if (topic != null) {
                    ConfigDecisions.applyMinIsr(draft, topic);
                }
            }
            return () -> applyMinIsr(topics);
        });
    }

    private Runnable found(MetadataDraft draft) {
        Runnable afterCommit = FeatureDecisions.initialize(
                draft, settings.initialFeatures(), upgradeStatus(draft.image(), log.founderReleases()));
        draft.addAll(settings.bootstrapCredentials());
        return afterCommit;
    }

    private boolean rejectIfUnsupported(BrokerSession stream) {
        Rejection rejection = stream.levelRejection(image);
        if (rejection != null) {
            LOG.warn("Rejected a broker: {}", rejection.getReason());
            stream.reject(rejection);
        }
        return rejection != null;
    }

    private Runnable register(MetadataDraft draft, BrokerSession stream, Hello hello) {
        if (stream.isClosed()) {
            return () -> {};
        }
        if (stream.levelRejection(draft.image()) != null) {
            return () -> {}; // This draft raises the level, and onChange rejects the broker when it commits.
        }
        RegisteredBroker holder = draft.image().broker(stream.registration().brokerId());
        Rejection rejection = RegistrationCheck.check(draft.image(), hello, holder != null && isLinked(holder));
        if (rejection != null) {
            return () -> stream.reject(rejection);
        }
        if (holder != null && stream.belongsTo(holder)) {
            BrokerDecisions.setDefaultMinIsr(
                    draft, holder, stream.registration().defaultMinIsr());
            return () -> {};
        }
        BrokerDecisions.register(draft, stream.registration(), hello.getCleanStopEpoch(), hello.getLostData());
        return () -> LOG.info(
                "Broker {} has registered at {}",
                stream.registration().brokerId(),
                stream.registration().interBrokerAddress());
    }

    private boolean isLinked(RegisteredBroker broker) {
        return streams.stream().anyMatch(stream -> stream.belongsTo(broker));
    }

    private void tick() {
        if (closed) {
            return;
        }
        if (loop.nowMs() - lastTickMs > BrokerHeartbeatTracker.TICK_MS + settings.sessionTimeoutMs() / 4) {
            heartbeats.resetTimeouts();
            streams.forEach(BrokerSession::resetTimeout);
        }
        lastTickMs = loop.nowMs();
        // Closing also frees a silent broker's share of FeedLimits.snapshotBytes.
        streams.stream().filter(BrokerSession::hasTimedOut).toList().forEach(BrokerSession::close);
        Set<UUID> linked = streams.stream()
                .map(stream -> stream.registration().incarnation())
                .collect(Collectors.toSet());
        image.brokers()
                .forEach(broker -> heartbeats.check(
                        broker, linked.contains(broker.registration().incarnation())));
        balancerDriver.tick();
        loop.schedule(BrokerHeartbeatTracker.TICK_MS, this::tick);
    }
}
