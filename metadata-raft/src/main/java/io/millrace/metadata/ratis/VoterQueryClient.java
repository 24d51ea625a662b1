package io.millrace.metadata.ratis;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.common.Address;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.Announcement;
import io.millrace.metadata.proto.ControllerServiceGrpc;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.runtime.net.Connector;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends {@code VoterQuery} requests to other controllers. Each call blocks, and gives null without a response. */
final class VoterQueryClient {

    private static final long TIMEOUT_MS = 2000;

    private final QuorumSettings settings;
    private final Connector connector;
    private final Map<Integer, NodeRelease> founderReleases = new ConcurrentHashMap<>();

    VoterQueryClient(QuorumSettings settings, Connector connector) {
        this.settings = settings;
        this.connector = connector;
        founderReleases.put(settings.nodeId(), NodeRelease.CURRENT);
    }

    @Nullable
    VoterIntroduction ask(Address peer, Wish wish) {
        return send(peer, query(wish));
    }

    @Nullable
    VoterIntroduction askAsLeader(int nodeId, Address peer, Wish wish, VoterSet voters) {
        return send(peer, query(wish).setAddressee(nodeId).setVoters(voters));
    }

    /** What the initial voters last announced, in a response or a query. Founding a quorum makes each one do so. */
    Map<Integer, NodeRelease> founderReleases() {
        return Map.copyOf(founderReleases);
    }

    void onAnnouncement(String clusterId, int nodeId, Announcement announcement) {
        if (clusterId.equals(settings.clusterId())
                && nodeId != settings.nodeId()
                && settings.founders().containsKey(nodeId)) {
            founderReleases.put(nodeId, NodeRelease.of(announcement));
        }
    }

    boolean isFrom(int nodeId, VoterIntroduction answer) {
        return answer.getClusterId().equals(settings.clusterId()) && answer.getNodeId() == nodeId;
    }

    /**
     * The id of the responding node's quorum, if any. Releases without dynamic voters derive it from the cluster id.
     */
    static @Nullable UUID quorumOf(VoterIntroduction answer) {
        if (!answer.hasMetaDirectoryId() && !answer.getEmpty()) {
            return VoterStorage.quorumIdOf(answer.getClusterId());
        }
        return answer.getVoters().hasQuorumId()
                ? MetadataProtos.uuid(answer.getVoters().getQuorumId())
                : null;
    }

    private VoterQuery.Builder query(Wish wish) {
        return VoterQuery.newBuilder()
                .setClusterId(settings.clusterId())
                .setNodeId(settings.nodeId())
                .setMetaDirectoryId(MetadataProtos.of(settings.directoryId()))
                .setAddress(MetadataProtos.of(settings.ownAddress()))
                .setAnnouncement(NodeRelease.CURRENT.toAnnouncement())
                .setWish(wish);
    }

    private @Nullable VoterIntroduction send(Address peer, VoterQuery.Builder query) {
        ManagedChannel channel = null;
        try {
            channel = connector.connect(peer);
            VoterIntroduction answer = ControllerServiceGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .introduce(query.build());
            onAnnouncement(answer.getClusterId(), answer.getNodeId(), answer.getAnnouncement());
            return answer;
        } catch (StatusRuntimeException | IllegalArgumentException e) {
            connector.onCallEnded(peer, Status.fromThrowable(e));
            return null;
        } finally {
            if (channel != null) {
                channel.shutdownNow();
            }
        }
    }
}
