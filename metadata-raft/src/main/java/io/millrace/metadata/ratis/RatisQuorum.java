package io.millrace.metadata.ratis;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.DiagnosticsQuery;
import io.millrace.metadata.proto.NodeDiagnostics;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import io.millrace.metadata.ratis.internal.SecureRaftChannels;
import io.millrace.metadata.ratis.net.AppendStreamMonitor;
import io.millrace.metadata.ratis.net.AuthenticatingAcceptor;
import io.millrace.metadata.ratis.net.ShadedControllerService;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.SocketProber;
import io.millrace.runtime.net.Transport;
import io.millrace.security.ConnectionAuthenticator;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.thirdparty.io.netty.channel.EventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.channel.nio.NioEventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.util.concurrent.DefaultThreadFactory;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One controller node: a Ratis server that holds the metadata log while the node is a voter, and the {@link
 * Controller}, which is served on the same port.
 */
public final class RatisQuorum implements MetadataLog, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RatisQuorum.class);
    private static final long POLL_INTERVAL_MS = 100;
    private static final long URGENT_POLL_INTERVAL_MS = 20;

    private final Consumer<Throwable> onFatal;
    private final Controller controller;
    private final RaftServer server;
    private final VoterStorage storage;
    private final RaftGroupView group;
    private final QuorumBootstrap bootstrap;
    private final QuorumMemberTracker members;
    private final VoterChanges changes;
    private final VoterQueryClient queryClient;
    private final VoterReleases releases;
    private final VoterQueryService queryService;
    private final FastElection fastElection;
    private final StalledAppendRetry appendRetry = new StalledAppendRetry();
    private final Semaphore pollWanted = new Semaphore(0);
    private final Thread poller = new Thread(this::pollUntilClosed, "millrace-quorum");
    private final AtomicBoolean logClosed = new AtomicBoolean();
    /** For calls to other voters, and for the listener if it has an authenticator. */
    private final EventLoopGroup network;

    private volatile boolean closing;

    /**
     * Opens the storage, but listens only once started.
     *
     * @param authenticator null if the listener is open to all
     */
    public RatisQuorum(
            QuorumSettings settings,
            VoterStorage storage,
            KnownVoters known,
            Connector connector,
            @Nullable ConnectionAuthenticator authenticator,
            Function<MetadataLog, Controller> controllers,
            Function<DiagnosticsQuery, CompletableFuture<Outcome<NodeDiagnostics>>> diagnostics,
            Consumer<Throwable> onFatal)
            throws IOException {
        // Otherwise Ratis exits the JVM if the port is taken, and the node may be embedded.
        ExitUtils.disableSystemExit();
        this.onFatal = onFatal;
        this.controller = controllers.apply(this);
        var service = ShadedControllerService.of(controller::accept, this::introduce);
        var parameters = new Parameters();
        requireUsableStorage(settings, storage);
        this.network = new NioEventLoopGroup(1, new DefaultThreadFactory("millrace-quorum-port", true));
        GrpcConfigKeys.Server.setServicesCustomizer(parameters, (builder, types) -> {
            if (authenticator != null) {
                AuthenticatingAcceptor.install(builder, authenticator, network);
            }
            return builder.permitKeepAliveTime(Transport.KEEP_ALIVE_SECONDS / 2, TimeUnit.SECONDS)
                    .addService(service)
                    .addService(ShadedControllerService.diagnostics(diagnostics))
                    .intercept(new AppendStreamMonitor(this::onLeaderStreamBroken));
        });
        RaftProperties properties = RatisTuning.properties(settings, storage.directory());
        RatisTuning.tuneFirstElection(properties, known.voters().getAddressesCount() == 1);
        appendRetry.install(properties, parameters);
        var builder = RaftServer.newBuilder()
                .setServerId(RaftPeers.peerId(settings.nodeId()))
                .setProperties(properties)
                .setParameters(parameters)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStateMachineRegistry(groupId -> new ImageStateMachine(
                        controller, this::announceLeadership, () -> logClosed.set(true), this::failUnlessClosing));
        if (storage.stage() == Stage.MEMBER || storage.stage() == Stage.FOUNDING) {
            builder.setGroup(RaftGroupView.initialGroup(settings, storage));
        }
        this.server = builder.build();
        SecureRaftChannels.install(server, connector.security(), network);
        this.storage = storage;
        this.group = new RaftGroupView(server, settings, storage);
        this.queryClient = new VoterQueryClient(settings, connector);
        this.releases = new VoterReleases(settings.nodeId(), queryClient, group);
        IntSupplier level = () -> controller.image().features().level();
        LongSupplier clockMs = () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
        this.bootstrap = new QuorumBootstrap(settings, storage, known, queryClient, group, clockMs);
        this.members = new QuorumMemberTracker(settings, queryClient, group, clockMs);
        this.changes = new VoterChanges(settings, queryClient, group, members, level);
        this.queryService = new VoterQueryService(
                settings, storage, known, group, members, changes, level, this::failUnlessClosing);
        this.fastElection = new FastElection(new RatisVoter(group, settings.nodeId()), SocketProber::probe, clockMs);
    }

    /** Returns once the port is open. A node without a log then looks for the quorum in the background. */
    public void start() throws IOException {
        try {
            server.start();
        } catch (ExitUtils.ExitException | CompletionException e) {
            throw new IOException(e.getMessage(), e);
        }
        if (group.voters().size() > 1) {
            RatisTuning.tuneFirstElection(server.getProperties(), false);
        }
        group.connectTo(group.voters());
        poller.start();
    }

    /** The image as far as this node has applied the log. */
    public ClusterImage image() {
        return controller.image();
    }

    public boolean isLeader() {
        return group.leadingTerm() >= 0;
    }

    /** Whether the quorum has a leader that this node knows of. */
    public boolean hasLeader() {
        return isLeader() || leaderAddress() != null;
    }

    @Override
    public CompletableFuture<Boolean> append(MetadataChange change) {
        ByteString entry = MetadataCodec.encode(change);
        if (entry.size() > RatisTuning.MAX_ENTRY_BYTES) {
            return CompletableFuture.failedFuture(
                    new IOException("a change of " + entry.size() + " bytes is too large"));
        }
        return group.submit(entry.asReadOnlyByteBuffer())
                .thenApply(answer -> answer.getContent().equals(ImageStateMachine.APPLIED.getContent()))
                .whenComplete((applied, failure) -> {
                    if (failure != null) {
                        retractLeadership();
                    }
                });
    }

    @Override
    public @Nullable Address leaderAddress() {
        Address leader = group.isOpen() ? group.leaderAddress() : null;
        return leader != null ? leader : bootstrap.observedLeader();
    }

    @Override
    public QuorumReport describe() {
        return members.addTo(group.describe());
    }

    @Override
    public long copiedVersion() {
        return storage.movedVersion();
    }

    @Override
    public VoterSet voters() {
        return group.voterSet();
    }

    @Override
    public CompletableFuture<Map<Integer, NodeRelease>> queryVoterReleases() {
        return releases.query();
    }

    @Override
    public Map<Integer, NodeRelease> founderReleases() {
        return queryClient.founderReleases();
    }

    @Override
    public CompletableFuture<Outcome<Done>> addVoter(AddVoter request, boolean repeated) {
        return changes.add(request, repeated);
    }

    @Override
    public CompletableFuture<Outcome<Done>> removeVoter(RemoveVoter request, boolean repeated) {
        return changes.remove(request, repeated);
    }

    @Override
    public void close() throws IOException {
        closing = true;
        queryService.close();
        changes.close();
        releases.close();
        poller.interrupt();
        Uninterruptibles.joinUninterruptibly(poller);
        group.transferLeadership();
        controller.onLeadershipLost();
        try {
            group.close();
        } finally {
            network.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        }
    }

    private synchronized void announceLeadership() {
        long term = group.leadingTerm();
        if (term >= 0) {
            controller.onElected(term);
        }
    }

    /** Ratis reports gaining and losing leadership on different threads, so a loss may have been reported first. */
    private synchronized void retractLeadership() {
        if (group.leadingTerm() < 0) {
            controller.onLeadershipLost();
        }
    }

    private VoterIntroduction introduce(VoterQuery query) {
        queryClient.onAnnouncement(query.getClusterId(), query.getNodeId(), query.getAnnouncement());
        return queryService.answer(query);
    }

    private void onLeaderStreamBroken() {
        fastElection.onLeaderStreamBroken();
        pollWanted.release();
    }

    private void pollUntilClosed() {
        try {
            while (!closing) {
                if (logClosed.getAndSet(false)) {
                    onLogClosed();
                }
                group.connectTo(group.voters());
                RaftServer.Division division = group.division();
                if (division != null) {
                    appendRetry.poll(division);
                }
                boolean isUrgent = fastElection.poll();
                members.poll();
                bootstrap.poll();
                if (pollWanted.tryAcquire(
                        isUrgent ? URGENT_POLL_INTERVAL_MS : POLL_INTERVAL_MS, TimeUnit.MILLISECONDS)) {
                    pollWanted.drainPermits();
                }
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            failUnlessClosing(e);
        }
    }

    private void onLogClosed() throws IOException {
        controller.onLeadershipLost();
        if (!group.removeClosedGroup()) {
            throw new IllegalStateException("The metadata quorum closed this voter");
        }
        LOG.info("This node is no longer among the voters, and continues as an observer");
    }

    private void failUnlessClosing(Throwable failure) {
        if (!closing) {
            onFatal.accept(failure);
        }
    }

    private static void requireUsableStorage(QuorumSettings settings, VoterStorage storage) throws IOException {
        if (storage.stage() == Stage.FORKED) {
            throw VoterQueryService.forked();
        }
        // Ratis would silently start an empty log, and vote with it.
        if (storage.stage() == Stage.MEMBER
                && !storage.hasLog(requireNonNull(storage.quorumId(settings.clusterId())))) {
            throw new IOException(
                    "the metadata log in " + storage.directory() + " is gone; if the other voters have it,"
                            + " delete that directory and run kafka-storage.sh format --ignore-formatted");
        }
    }
}
