package io.millrace.metadata.ratis;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.millrace.metadata.Address;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import io.millrace.metadata.runtime.Connector;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;

/** One voter: a Ratis server that holds the metadata log, and the controller that it serves on the same port. */
public final class RatisQuorum implements MetadataLog, AutoCloseable {
    private final QuorumSettings settings;
    private final VoterStorage storage;
    private final Consumer<Throwable> onFatal;
    private final Controller controller;
    private final RaftServer server;
    private final RaftGroupView group;
    private @Nullable Thread enrolling;
    private volatile boolean closing;

    /** Opens the storage, but listens only once started. */
    public RatisQuorum(
            QuorumSettings settings,
            VoterStorage storage,
            Function<MetadataLog, Controller> controllers,
            Consumer<Throwable> onFatal)
            throws IOException {
        // Otherwise a port that is taken ends the JVM, which may not be ours.
        ExitUtils.disableSystemExit();
        this.settings = settings;
        this.storage = storage;
        this.onFatal = onFatal;
        this.controller = controllers.apply(this);
        var groupId =
                RaftGroupId.valueOf(UUID.nameUUIDFromBytes(settings.clusterId().getBytes(StandardCharsets.UTF_8)));
        var service = ShadedControllerService.of(controller::accept, this::introduce);
        var parameters = new Parameters();
        GrpcConfigKeys.Server.setServicesCustomizer(parameters, (builder, types) -> builder.addService(service));
        var builder = RaftServer.newBuilder()
                .setServerId(RaftGroupView.peerId(settings.nodeId()))
                .setProperties(RatisTuning.properties(settings, storage.folder()))
                .setParameters(parameters)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStateMachine(new ImageStateMachine(controller, this::announceLeadership, this::failUnlessClosing));
        if (storage.stage() == Stage.MEMBER) {
            requireLog(storage.folder().resolve(groupId.getUuid().toString()));
        }
        if (storage.stage() == Stage.MEMBER || storage.stage() == Stage.FOUNDING) {
            // Ratis heeds this list only until its log names the voters.
            builder.setGroup(RaftGroupView.group(groupId, settings.voters()));
        }
        this.server = builder.build();
        this.group = new RaftGroupView(server, groupId);
    }

    /** Returns once it listens. An empty voter then enrols in the background. */
    public void start(Connector connector) throws IOException {
        try {
            server.start();
        } catch (ExitUtils.ExitException | CompletionException e) {
            throw new IOException(e.getMessage(), e);
        }
        if (storage.stage() != Stage.MEMBER) {
            var enrolment = new Enrolment(settings, storage, connector, group::start);
            enrolling = new Thread(() -> enrol(enrolment), "millrace-enrolment");
            enrolling.start();
        }
    }

    /** Whether the quorum has a leader that this voter knows of. */
    public boolean hasLeader() {
        return group.leadingTerm() >= 0 || group.leaderAddress() != null;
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
        return group.leaderAddress();
    }

    @Override
    public QuorumReport describe() {
        return group.describe();
    }

    @Override
    public void close() throws IOException {
        closing = true;
        if (enrolling != null) {
            enrolling.interrupt();
            Uninterruptibles.joinUninterruptibly(enrolling);
        }
        group.transferLeadership();
        controller.onDeposed();
        server.close();
    }

    private synchronized void announceLeadership() {
        long term = group.leadingTerm();
        if (term >= 0) {
            controller.onElected(term);
        }
    }

    /** Ratis tells of gaining and losing leadership on different threads, so the news of a loss may have come first. */
    private synchronized void retractLeadership() {
        if (group.leadingTerm() < 0) {
            controller.onDeposed();
        }
    }

    private VoterIntroduction introduce(VoterQuery query) {
        boolean granted = query.getWish() != Wish.NOTHING
                && query.getClusterId().equals(settings.clusterId())
                && query.getNodeId() != settings.nodeId()
                && settings.voters().containsKey(query.getNodeId())
                && group.setVoter(
                        query.getNodeId(), Protos.address(query.getAddress()), query.getWish() == Wish.ADD_ME);
        // The stage is read first: whoever is no longer empty has stored its founders.
        return VoterIntroduction.newBuilder()
                .setEmpty(storage.stage() == Stage.EMPTY)
                .addAllFounders(storage.founders().stream().map(Protos::of).toList())
                .setClusterId(settings.clusterId())
                .setNodeId(settings.nodeId())
                .setDirectoryId(Protos.of(storage.directoryId()))
                .setWishGranted(granted)
                .build();
    }

    private void enrol(Enrolment enrolment) {
        try {
            enrolment.run();
        } catch (IOException | InterruptedException | RuntimeException e) {
            failUnlessClosing(e);
        }
    }

    private void failUnlessClosing(Throwable failure) {
        if (!closing) {
            onFatal.accept(failure);
        }
    }

    /** Ratis would silently start an empty log, and vote with it. */
    private void requireLog(Path groupFolder) throws IOException {
        if (!Files.exists(groupFolder.resolve("current").resolve("raft-meta"))) {
            throw new IOException("the metadata log in " + storage.folder() + " is gone; if the other voters have it,"
                    + " delete that folder and run kafka-storage.sh format --ignore-formatted");
        }
    }
}
