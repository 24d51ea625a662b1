package io.millrace.metadata.ratis;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import io.millrace.net.LogRateLimiter;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Responds to other controllers' {@code VoterQuery} requests, on any thread. */
final class VoterQueryService {
    private static final Logger LOG = LoggerFactory.getLogger(VoterQueryService.class);

    /** Below the timeout of {@link VoterQueryClient}. The caller repeats its query until it is granted. */
    private static final long WISH_WAIT_MS = 1500;

    private final QuorumSettings settings;
    private final VoterStorage storage;
    private final KnownVoters known;
    private final RaftGroupView group;
    private final QuorumMemberTracker members;
    private final VoterChanges changes;
    private final IntSupplier clusterLevel;
    private final LogRateLimiter refusalWarnings = new LogRateLimiter(2);
    private final Consumer<Throwable> onFatal;
    private boolean closed;

    VoterQueryService(
            QuorumSettings settings,
            VoterStorage storage,
            KnownVoters known,
            RaftGroupView group,
            QuorumMemberTracker members,
            VoterChanges changes,
            IntSupplier clusterLevel,
            Consumer<Throwable> onFatal) {
        this.settings = settings;
        this.storage = storage;
        this.known = known;
        this.group = group;
        this.members = members;
        this.changes = changes;
        this.clusterLevel = clusterLevel;
        this.onFatal = onFatal;
    }

    static IOException forked() {
        return new IOException(
                "this node founded a quorum of its own, though it is a voter of one that exists; move its"
                        + " directories away, format them with --no-initial-controllers and without controller.quorum.voters,"
                        + " and then remove and add the controller");
    }

    VoterIntroduction answer(VoterQuery query) {
        boolean granted = query.getClusterId().equals(settings.clusterId())
                && query.getNodeId() != settings.nodeId()
                && supportsClusterLevel(query)
                && grant(query);
        // The stage is read first: a node that has left EMPTY has already stored its founders.
        boolean empty = storage.stage() == Stage.EMPTY;
        return VoterIntroduction.newBuilder()
                .setEmpty(empty)
                .addAllFounders(
                        storage.founders().stream().map(MetadataProtos::of).toList())
                .setClusterId(settings.clusterId())
                .setNodeId(settings.nodeId())
                .setDirectoryId(MetadataProtos.of(storage.directoryId()))
                .setMetaDirectoryId(MetadataProtos.of(settings.directoryId()))
                .setLeading(group.isSettled())
                .setVoters(empty ? VoterSets.of(null, settings.founders()) : voters())
                .setDormant(!group.isOpen())
                .setOpenChangeIndex(group.openChangeIndex())
                .setAnnouncement(NodeRelease.CURRENT.toAnnouncement())
                .setClusterLevel(clusterLevel.getAsInt())
                .setWishGranted(granted)
                .build();
    }

    /** After this, no query opens the log. */
    synchronized void close() {
        closed = true;
    }

    private VoterSet voters() {
        VoterSet logged = group.voterSet();
        if (!logged.hasQuorumId()) {
            return known.voters();
        }
        return logged.containsAddresses(settings.nodeId())
                ? logged
                : known.voters().toBuilder().setQuorumId(logged.getQuorumId()).build();
    }

    /** A controller of release 0.1.0 cannot be told why it is refused, so the reason is logged here. */
    private boolean supportsClusterLevel(VoterQuery query) {
        Optional<String> reason = NodeRelease.of(query.getAnnouncement())
                .reasonToRefuse("node " + query.getNodeId(), clusterLevel.getAsInt());
        if (reason.isPresent() && refusalWarnings.allowOne()) {
            LOG.warn("Rejected a controller: {}", reason.get());
        }
        return reason.isEmpty();
    }

    private boolean grant(VoterQuery query) {
        int senderId = query.getNodeId();
        return switch (query.getWish()) {
            case REMOVE_ME ->
                group.leadingTerm() >= 0
                        && succeeds(changes.remove(
                                RemoveVoter.newBuilder().setNodeId(senderId).build(), true));
            case ADD_ME ->
                group.leadingTerm() >= 0
                        && succeeds(changes.add(
                                AddVoter.newBuilder()
                                        .setNodeId(senderId)
                                        .setAddress(query.getAddress())
                                        .build(),
                                true));
            case ATTEND, PREPARE -> query.getAddressee() == settings.nodeId() && onLeaderQuery(query);
            case OBSERVE -> {
                members.onObserver(senderId, query.getMetaDirectoryId());
                yield true;
            }
            case NOTHING, UNRECOGNIZED -> false;
        };
    }

    private synchronized boolean onLeaderQuery(VoterQuery query) {
        if (closed) {
            return false;
        }
        UUID theirs = MetadataProtos.uuid(query.getVoters().getQuorumId());
        UUID own = group.quorumId();
        try {
            if (own != null && !own.equals(theirs)) {
                if (query.getWish() == Wish.ATTEND && !storage.founders().isEmpty()) {
                    storage.advance(Stage.FORKED);
                    throw forked();
                }
                return false;
            }
            known.update(query.getVoters());
            // Only a leader that does not count this node's vote may start it on an empty log.
            if (query.getWish() == Wish.PREPARE && storage.stage() == Stage.STANDBY) {
                storage.advance(Stage.STANDBY, theirs);
                group.open();
                storage.advance(Stage.MEMBER);
            } else if (group.hasLog()) {
                group.open();
            }
            return group.isOpen();
        } catch (IOException e) {
            onFatal.accept(e);
            return false;
        }
    }

    private static boolean succeeds(CompletableFuture<Outcome<Done>> change) {
        return change.handle((outcome, failure) -> failure == null && outcome.isOk())
                .completeOnTimeout(false, WISH_WAIT_MS, TimeUnit.MILLISECONDS)
                .join();
    }
}
