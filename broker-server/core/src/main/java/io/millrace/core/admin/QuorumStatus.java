package io.millrace.core.admin;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.DescribeQuorum;
import io.millrace.metadata.proto.QuorumReport;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The metadata quorum, as its leader sees it. */
public record QuorumStatus(
        int leaderId, long leaderEpoch, long highWatermark, List<Member> voters, List<Member> observers) {
    /**
     * A voter, or an observer: a broker that follows the metadata without a vote.
     *
     * @param silentMs the time since the leader last heard from this member, or -1
     * @param address a voter's controller listener
     * @param directoryId the id of the member's metadata directory, if the leader knows it
     */
    public record Member(
            int id,
            long endOffset,
            long silentMs,
            @Nullable Address address,
            @Nullable UUID directoryId) {}

    /** How many committed entries the member has yet to confirm. */
    public long lagOf(Member member) {
        return Math.max(0, highWatermark - Math.max(0, member.endOffset()));
    }

    /** Asks the active controller. It checks no permission: clients are served by {@link QuorumAdmin#describe}. */
    public static CompletableFuture<Outcome<QuorumStatus>> fetch(ControllerClient controller, int timeoutMs) {
        return controller.call(
                Call.newBuilder().setDescribeQuorum(DescribeQuorum.getDefaultInstance()),
                timeoutMs,
                response -> of(response.getQuorum()));
    }

    public static QuorumStatus of(QuorumReport report) {
        return new QuorumStatus(
                report.getLeaderId(),
                report.getLeaderEpoch(),
                report.getHighWatermark(),
                members(report.getVotersList()),
                members(report.getObserversList()));
    }

    private static List<Member> members(List<QuorumReport.Member> reported) {
        return reported.stream()
                .map(each -> new Member(
                        each.getId(),
                        each.getEndOffset(),
                        each.getSilentMs(),
                        each.hasAddress() ? MetadataProtos.address(each.getAddress()) : null,
                        each.hasDirectoryId() ? MetadataProtos.uuid(each.getDirectoryId()) : null))
                .toList();
    }
}
