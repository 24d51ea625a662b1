package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.Address;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.QuorumReport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The metadata group on the local Ratis server, in this project's terms. */
final class RaftGroupView {
    private static final Logger LOG = LoggerFactory.getLogger(RaftGroupView.class);
    private static final long TRANSFER_TIMEOUT_MS = 1000;

    private final RaftServer server;
    private final RaftGroupId groupId;
    private final ClientId clientId = ClientId.randomId();
    private final AtomicLong callIds = new AtomicLong();

    RaftGroupView(RaftServer server, RaftGroupId groupId) {
        this.server = server;
        this.groupId = groupId;
    }

    static RaftPeerId peerId(int nodeId) {
        return RaftPeerId.valueOf(Integer.toString(nodeId));
    }

    static RaftGroup group(RaftGroupId groupId, Map<Integer, Address> voters) {
        return RaftGroup.valueOf(
                groupId,
                voters.entrySet().stream()
                        .map(voter -> peer(voter.getKey(), voter.getValue()))
                        .toList());
    }

    /** Does nothing if the server has found the group's storage and started it by itself. */
    void start(Map<Integer, Address> voters) throws IOException {
        if (division() == null) {
            var add = GroupManagementRequest.newAdd(
                    clientId, server.getId(), callIds.incrementAndGet(), group(groupId, voters), false);
            RaftClientReply reply;
            try {
                // Deaf to interrupts: a group that starts while its server closes keeps its threads and its lock.
                reply = server.groupManagementAsync(add).join();
            } catch (CompletionException e) {
                throw new IOException(e.getMessage(), e.getCause());
            }
            if (!reply.isSuccess()) {
                throw reply.getException();
            }
        }
    }

    /** The term in which this node leads, or -1. */
    long leadingTerm() {
        RaftServer.Division division = division();
        return division != null && division.getInfo().isLeader()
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
        RaftPeer leader = division.getRaftConf().getPeer(leaderId);
        return leader == null ? null : Address.parse(leader.getAddress());
    }

    /** Completes with the state machine's answer. */
    CompletableFuture<Message> submit(ByteBuffer entry) {
        var request = RaftClientRequest.newBuilder()
                .setClientId(clientId)
                .setServerId(server.getId())
                .setGroupId(groupId)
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

    /** Blocks. Returns whether this node leads, and the committed voters now have or lack that one, as asked. */
    boolean setVoter(int nodeId, Address address, boolean votes) {
        RaftServer.Division division = division();
        if (division == null || !division.getInfo().isLeaderReady()) {
            return false;
        }
        var voters = new ArrayList<>(division.getRaftConf().getCurrentPeers());
        voters.removeIf(voter -> voter.getId().equals(peerId(nodeId)));
        if (votes) {
            voters.add(peer(nodeId, address));
        }
        try {
            return server.setConfiguration(new SetConfigurationRequest(
                            clientId, server.getId(), groupId, callIds.incrementAndGet(), voters))
                    .isSuccess();
        } catch (IOException e) {
            LOG.debug("The voters did not change", e);
            return false;
        }
    }

    /** Spares the others an election timeout, by naming the follower that answered last. */
    void transferLeadership() {
        Optional<ServerRpcProto> successor =
                followers().stream().min(Comparator.comparingLong(ServerRpcProto::getLastRpcElapsedTimeMs));
        if (successor.isEmpty() || successor.get().getLastRpcElapsedTimeMs() > TRANSFER_TIMEOUT_MS) {
            return;
        }
        var successorId = RaftPeerId.valueOf(successor.get().getId().getId());
        try {
            server.transferLeadership(new TransferLeadershipRequest(
                    clientId, server.getId(), groupId, callIds.incrementAndGet(), successorId, TRANSFER_TIMEOUT_MS));
        } catch (IOException e) {
            LOG.info("Leadership of the quorum was not handed over, so the others will elect: {}", e.getMessage());
        }
    }

    QuorumReport describe() {
        RaftServer.Division division = requireNonNull(division());
        long committed = division.getRaftLog().getLastCommittedIndex();
        var ends = new HashMap<RaftPeerId, Long>();
        division.getCommitInfos()
                .forEach(info -> ends.put(RaftPeerId.valueOf(info.getServer().getId()), info.getCommitIndex() + 1));
        ends.put(server.getId(), division.getRaftLog().getNextIndex());
        var silences = new HashMap<>(Map.of(server.getId(), 0L));
        followers()
                .forEach(rpc -> silences.put(RaftPeerId.valueOf(rpc.getId().getId()), rpc.getLastRpcElapsedTimeMs()));
        var report = QuorumReport.newBuilder()
                .setLeaderId(nodeId(server.getId()))
                .setLeaderEpoch(division.getInfo().getCurrentTerm())
                .setHighWatermark(committed + 1);
        division.getRaftConf().getCurrentPeers().stream()
                .sorted(Comparator.comparingInt(voter -> nodeId(voter.getId())))
                .forEach(voter -> report.addVoters(QuorumReport.Member.newBuilder()
                        .setId(nodeId(voter.getId()))
                        .setEndOffset(ends.getOrDefault(voter.getId(), -1L))
                        .setSilentMs(silences.getOrDefault(voter.getId(), -1L))
                        .setAddress(Protos.of(Address.parse(voter.getAddress())))));
        return report.build();
    }

    private List<ServerRpcProto> followers() {
        RaftServer.Division division = division();
        return division == null
                ? List.of()
                : division.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList();
    }

    private RaftServer.@Nullable Division division() {
        try {
            return server.getDivision(groupId);
        } catch (IOException notStarted) {
            return null;
        }
    }

    private static RaftPeer peer(int nodeId, Address address) {
        return RaftPeer.newBuilder()
                .setId(peerId(nodeId))
                .setAddress(address.toString())
                .build();
    }

    private static int nodeId(RaftPeerId peerId) {
        return Integer.parseInt(peerId.toString());
    }
}
