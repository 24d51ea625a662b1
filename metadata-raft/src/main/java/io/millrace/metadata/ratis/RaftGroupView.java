package io.millrace.metadata.ratis;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Address;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.metadata.ratis.internal.RaftPeerProxies;
import io.millrace.metadata.ratis.internal.RatisElections;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The metadata group on the local Ratis server, with node ids and addresses in place of Ratis's types. */
final class RaftGroupView {
    private static final Logger LOG = LoggerFactory.getLogger(RaftGroupView.class);
    private static final long TRANSFER_TIMEOUT_MS = 1000;

    private final RaftServer server;
    private final QuorumSettings settings;
    private final VoterStorage storage;
    private final ClientId clientId = ClientId.randomId();
    private final AtomicLong callIds = new AtomicLong();

    private volatile Map<Integer, Address> votersWhenClosed = Map.of();

    /** A cache, since each poll asks for the voters several times. */
    private volatile @Nullable Parsed parsed;

    private record Parsed(RaftConfiguration conf, Map<Integer, Address> voters) {}

    RaftGroupView(RaftServer server, QuorumSettings settings, VoterStorage storage) {
        this.server = server;
        this.settings = settings;
        this.storage = storage;
    }

    /** Ratis uses the initial voters only until its log has a configuration entry. */
    static RaftGroup initialGroup(QuorumSettings settings, VoterStorage storage) {
        return RaftGroup.valueOf(
                RaftGroupId.valueOf(requireNonNull(storage.quorumId(settings.clusterId()))),
                storage.founders().isEmpty() ? List.of() : RaftPeers.of(settings.founders()));
    }

    /** Opens the log, and creates it if there is none. Does nothing if it is open. */
    synchronized void open() throws IOException {
        if (division() == null) {
            RaftGroup group = initialGroup(settings, storage);
            RatisTuning.tuneFirstElection(
                    server.getProperties(), group.getPeers().size() == 1 && !hasLog());
            manage(GroupManagementRequest.newAdd(clientId, server.getId(), callIds.incrementAndGet(), group, false));
        }
    }

    /**
     * Ratis closes the log of a voter that has been removed, and also after a fatal error. Removes the closed group
     * from the server, keeps its files, and returns whether the voter had been removed.
     */
    synchronized boolean removeClosedGroup() throws IOException {
        RaftServer.Division division = requireNonNull(division());
        votersWhenClosed = voters();
        // A voter whose log lacks its own removal learns of it as a candidate, when it asks for votes.
        boolean removed = !votersWhenClosed.containsKey(settings.nodeId())
                || division.getInfo().isCandidate();
        manage(GroupManagementRequest.newRemove(
                clientId, server.getId(), callIds.incrementAndGet(), groupId(), false, false));
        RatisElections.stopElectionTimer(division);
        return removed;
    }

    /** Closes the whole server. */
    void close() throws IOException {
        RaftServer.Division division = division();
        server.close();
        if (division != null) {
            RatisElections.stopElectionTimer(division);
        }
    }

    @Nullable
    UUID quorumId() {
        return storage.quorumId(settings.clusterId());
    }

    boolean hasLog() {
        UUID quorumId = quorumId();
        return quorumId != null && storage.hasLog(quorumId);
    }

    boolean isOpen() {
        RaftServer.Division division = division();
        return division != null && division.getInfo().isAlive();
    }

    /** If the log does not name this node as a voter, Ratis stays in STARTING until a leader appends to it. */
    boolean isVoting() {
        RaftServer.Division division = division();
        return division != null
                && division.getInfo().getLifeCycleState() == LifeCycle.State.RUNNING
                && voters().containsKey(settings.nodeId());
    }

    /** The index of the last configuration entry if that is a joint one, with old and new voters; otherwise 0. */
    long openChangeIndex() {
        RaftServer.Division division = division();
        RaftConfiguration conf = division == null ? null : division.getRaftConf();
        return conf == null || conf.getPreviousPeers().isEmpty() ? 0 : conf.getLogEntryIndex();
    }

    /**
     * In a joint configuration, an election needs a majority of the old voters and one of the new. But Ratis keeps the
     * node that is being added or removed from voting until a leader appends to it, and there may be no leader. An
     * empty heartbeat in the current term starts the node, and changes nothing in its log.
     */
    void wakeForElection(int peerId, long changeIndex) throws IOException {
        open();
        RaftServer.Division division = requireNonNull(division());
        if (openChangeIndex() != changeIndex
                || division.getRaftConf().getPeer(server.getId()) == null
                || division.getInfo().getLifeCycleState() != LifeCycle.State.STARTING) {
            return;
        }
        RaftPeerId sender = requireNonNullElse(division.getInfo().getLeaderId(), RaftPeers.peerId(peerId));
        server.appendEntries(AppendEntriesRequestProto.newBuilder()
                .setServerRequest(RaftRpcRequestProto.newBuilder()
                        .setRequestorId(sender.toByteString())
                        .setReplyId(server.getId().toByteString())
                        .setRaftGroupId(
                                RaftGroupIdProto.newBuilder().setId(groupId().toByteString())))
                .setLeaderTerm(division.getInfo().getCurrentTerm())
                .setLeaderCommit(-1)
                .build());
    }

    /** The voters in the last configuration entry, which may be uncommitted. Empty if the log is not open. */
    Map<Integer, Address> voters() {
        RaftServer.Division division = division();
        if (division == null) {
            return Map.of();
        }
        RaftConfiguration conf = division.getRaftConf();
        Parsed known = parsed;
        if (known == null || !known.conf().equals(conf)) {
            known = new Parsed(
                    conf, Collections.unmodifiableMap(RaftPeers.addresses(conf.getCurrentPeers(), settings)));
            parsed = known;
        }
        return known.voters();
    }

    /** Like {@link #voters}, but once the log is closed, the voters at that time. */
    Map<Integer, Address> lastLoggedVoters() {
        Map<Integer, Address> voters = voters();
        return voters.isEmpty() ? votersWhenClosed : voters;
    }

    VoterSet voterSet() {
        UUID quorumId = quorumId();
        return quorumId == null ? VoterSet.getDefaultInstance() : VoterSets.of(quorumId, voters());
    }

    /** Whether this node leads, and the last change to the voters has committed. */
    boolean isSettled() {
        RaftServer.Division division = division();
        if (division == null || !division.getInfo().isLeaderReady()) {
            return false;
        }
        RaftConfiguration conf = division.getRaftConf();
        return conf.getPreviousPeers().isEmpty()
                && conf.getLogEntryIndex() <= division.getRaftLog().getLastCommittedIndex();
    }

    /** Points Ratis's connections at these nodes' current addresses. */
    void connectTo(Map<Integer, Address> nodes) {
        if (division() != null) {
            RaftPeerProxies.updateAddresses(server, RaftPeers.of(nodes));
        }
    }

    /** The term in which this node leads, or -1. */
    long leadingTerm() {
        RaftServer.Division division = division();
        return division != null
                        && division.getInfo().isAlive()
                        && division.getInfo().isLeader()
                ? division.getInfo().getCurrentTerm()
                : -1;
    }

    @Nullable
    Address leaderAddress() {
        RaftServer.Division division = division();
        RaftPeerId leaderId = division == null ? null : division.getInfo().getLeaderId();
        if (division == null || leaderId == null || leaderId.equals(server.getId())) {
            return null;
        }
        return voters().get(RaftPeers.nodeId(leaderId));
    }

    /** Appends an entry. Completes with the state machine's response. */
    CompletableFuture<Message> submit(ByteBuffer entry) {
        var request = RaftClientRequest.newBuilder()
                .setClientId(clientId)
                .setServerId(server.getId())
                .setGroupId(groupId())
                .setCallId(callIds.incrementAndGet())
                .setMessage(Message.valueOf(org.apache.ratis.thirdparty.com.google.protobuf.ByteString.copyFrom(entry)))
                .setType(RaftClientRequest.writeRequestType())
                .build();
        try {
            return server.submitClientRequestAsync(request).thenApply(reply -> {
                if (!reply.isSuccess()) {
                    throw new CompletionException(reply.getException());
                }
                return reply.getMessage();
            });
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** A new voter first copies the log. Completes once the change has committed. */
    CompletableFuture<Void> setVoters(Map<Integer, Address> voters) throws IOException {
        connectTo(voters);
        RatisTuning.tuneFirstElection(server.getProperties(), false);
        var request = new SetConfigurationRequest(
                clientId, server.getId(), groupId(), callIds.incrementAndGet(), RaftPeers.chosen(voters));
        return server.setConfigurationAsync(request).thenAccept(reply -> {
            if (!reply.isSuccess()) {
                throw new CompletionException(reply.getException());
            }
        });
    }

    /** Transfers leadership to the follower that responded last, which saves an election timeout. */
    void transferLeadership() {
        Optional<ServerRpcProto> successor = followers().stream()
                .filter(rpc -> voters().containsKey(nodeId(rpc)))
                .min(Comparator.comparingLong(ServerRpcProto::getLastRpcElapsedTimeMs));
        if (successor.isEmpty() || successor.get().getLastRpcElapsedTimeMs() > TRANSFER_TIMEOUT_MS) {
            return;
        }
        var successorId = RaftPeerId.valueOf(successor.get().getId().getId());
        try {
            server.transferLeadership(new TransferLeadershipRequest(
                    clientId, server.getId(), groupId(), callIds.incrementAndGet(), successorId, TRANSFER_TIMEOUT_MS));
        } catch (IOException e) {
            LOG.info(
                    "Leadership of the quorum was not transferred, so the other voters will hold an election: {}",
                    e.getMessage());
        }
    }

    /** On the leader: the time since each voter's last response. */
    Map<Integer, Long> lastResponseAgesMs() {
        var lastResponseAgesMs = new HashMap<>(Map.of(settings.nodeId(), 0L));
        followers().forEach(rpc -> lastResponseAgesMs.put(nodeId(rpc), rpc.getLastRpcElapsedTimeMs()));
        return lastResponseAgesMs;
    }

    QuorumReport describe() {
        RaftServer.Division division = division();
        if (division == null) {
            return QuorumReport.getDefaultInstance();
        }
        long committed = division.getRaftLog().getLastCommittedIndex();
        var ends = new HashMap<Integer, Long>();
        division.getCommitInfos()
                .forEach(info -> ends.put(
                        RaftPeers.nodeId(RaftPeerId.valueOf(info.getServer().getId())), info.getCommitIndex() + 1));
        ends.put(settings.nodeId(), division.getRaftLog().getNextIndex());
        Map<Integer, Long> lastResponseAgesMs = lastResponseAgesMs();
        var report = QuorumReport.newBuilder()
                .setLeaderId(settings.nodeId())
                .setLeaderEpoch(division.getInfo().getCurrentTerm())
                .setHighWatermark(committed + 1);
        voters().forEach((id, address) -> report.addVoters(QuorumReport.Member.newBuilder()
                .setId(id)
                .setEndOffset(ends.getOrDefault(id, -1L))
                .setSilentMs(lastResponseAgesMs.getOrDefault(id, -1L))
                .setAddress(MetadataProtos.of(address))));
        return report.build();
    }

    private void manage(GroupManagementRequest request) throws IOException {
        RaftClientReply reply;
        try {
            // Not interruptible: a group that starts while its server closes would keep its threads and its file lock.
            reply = server.groupManagementAsync(request).join();
        } catch (CompletionException e) {
            throw new IOException(e.getMessage(), e.getCause());
        }
        if (!reply.isSuccess()) {
            throw reply.getException();
        }
    }

    private List<ServerRpcProto> followers() {
        RaftServer.Division division = division();
        return division == null
                ? List.of()
                : division.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList();
    }

    RaftServer.@Nullable Division division() {
        try {
            return quorumId() == null ? null : server.getDivision(groupId());
        } catch (IOException notStarted) {
            return null;
        }
    }

    private RaftGroupId groupId() {
        return RaftGroupId.valueOf(requireNonNull(quorumId()));
    }

    private static int nodeId(ServerRpcProto rpc) {
        return RaftPeers.nodeId(RaftPeerId.valueOf(rpc.getId().getId()));
    }
}
