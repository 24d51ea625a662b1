package io.millrace.cli.cluster;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.Table;
import io.millrace.v1.DescribeQuorumResponse;
import io.millrace.v1.QuorumMember;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The output of {@code describe}. The nested records' component names are the keys of --json. */
final class QuorumReport {
    /** The zero UUID, which Kafka prints for an unknown directory id. */
    static final String NO_DIRECTORY_ID = "AAAAAAAAAAAAAAAAAAAAAA";

    private static final long UNKNOWN = -1;

    record VoterJson(int id, @Nullable String directoryId, List<String> endpoints) {
        static VoterJson of(QuorumMember member) {
            return new VoterJson(
                    member.getId(),
                    directoryIdOf(member),
                    member.hasEndpoint() ? List.of(member.getEndpoint()) : List.of());
        }

        String text() {
            String listed = endpoints.stream().collect(joining("\", \"", ", \"endpoints\": [\"", "\"]"));
            return "{\"id\": " + id + (directoryId == null ? "" : ", \"directoryId\": \"" + directoryId + "\"")
                    + (endpoints.isEmpty() ? "" : listed) + "}";
        }
    }

    record Summary(
            String clusterId,
            int leaderId,
            long leaderEpoch,
            long highWatermark,
            long maxFollowerLag,
            @Nullable Long maxFollowerLagTimeMs,
            List<VoterJson> currentVoters,
            List<VoterJson> currentObservers) {
        String text() {
            return "ClusterId:              " + clusterId
                    + "\nLeaderId:               " + leaderId
                    + "\nLeaderEpoch:            " + leaderEpoch
                    + "\nHighWatermark:          " + highWatermark
                    + "\nMaxFollowerLag:         " + maxFollowerLag
                    + "\nMaxFollowerLagTimeMs:   " + requireNonNullElse(maxFollowerLagTimeMs, UNKNOWN)
                    + "\nCurrentVoters:          " + listOf(currentVoters)
                    + "\nCurrentObservers:       " + listOf(currentObservers)
                    + "\n";
        }

        private static String listOf(List<VoterJson> nodes) {
            return nodes.stream().map(VoterJson::text).collect(joining(", ", "[", "]"));
        }
    }

    record MemberRow(
            int nodeId,
            @Nullable String directoryId,
            long logEndOffset,
            long lag,
            @Nullable Long lastFetchTimestamp,
            @Nullable Long lastCaughtUpTimestamp,
            String status) {}

    private final DescribeQuorumResponse quorum;
    private final long nowMs;
    private final long leaderEndOffset;

    QuorumReport(DescribeQuorumResponse quorum, long nowMs) {
        this.quorum = quorum;
        this.nowMs = nowMs;
        this.leaderEndOffset = quorum.getVotersList().stream()
                .mapToLong(QuorumMember::getLogEndOffset)
                .reduce(quorum.getHighWatermark(), Math::max);
    }

    Summary summary(String clusterId) {
        MemberRow last = voters().min(comparingLong(MemberRow::logEndOffset)).orElseThrow();
        Long caughtUpMs = last.lastCaughtUpTimestamp();
        return new Summary(
                clusterId,
                quorum.getLeaderId(),
                quorum.getLeaderEpoch(),
                quorum.getHighWatermark(),
                last.lag(),
                caughtUpMs == null ? null : nowMs - caughtUpMs,
                quorum.getVotersList().stream().map(VoterJson::of).toList(),
                quorum.getObserversList().stream().map(VoterJson::of).toList());
    }

    /** The leader, the followers, and then the observers. */
    List<MemberRow> replicas() {
        return Stream.concat(voters(), quorum.getObserversList().stream().map(each -> replica(each, "Observer")))
                .toList();
    }

    String table(boolean timesAsAges) {
        var table = Table.tabbed(
                "NodeId",
                "DirectoryId",
                "LogEndOffset",
                "Lag",
                "LastFetchTimestamp",
                "LastCaughtUpTimestamp",
                "Status");
        for (MemberRow each : replicas()) {
            table.row(
                    each.nodeId(),
                    requireNonNullElse(each.directoryId(), NO_DIRECTORY_ID),
                    each.logEndOffset(),
                    each.lag(),
                    time(each.lastFetchTimestamp(), timesAsAges),
                    time(each.lastCaughtUpTimestamp(), timesAsAges),
                    each.status());
        }
        return table.text();
    }

    private Stream<MemberRow> voters() {
        return quorum.getVotersList().stream()
                .sorted(comparing(voter -> voter.getId() != quorum.getLeaderId()))
                .map(voter -> replica(voter, voter.getId() == quorum.getLeaderId() ? "Leader" : "Follower"));
    }

    /** The leader records only the time of a node's last contact, so a lagging node has no last-caught-up time. */
    private MemberRow replica(QuorumMember member, String status) {
        Long heardMs = member.hasSilentMs() ? nowMs - member.getSilentMs() : null;
        long endOffset = member.getLogEndOffset();
        return new MemberRow(
                member.getId(),
                directoryIdOf(member),
                endOffset,
                leaderEndOffset - endOffset,
                heardMs,
                endOffset >= quorum.getHighWatermark() ? heardMs : null,
                status);
    }

    private static @Nullable String directoryIdOf(QuorumMember member) {
        return member.hasDirectoryId() ? member.getDirectoryId() : null;
    }

    private String time(@Nullable Long timestampMs, boolean asAge) {
        if (timestampMs == null) {
            return String.valueOf(UNKNOWN);
        }
        return asAge ? (nowMs - timestampMs) + " ms ago" : timestampMs.toString();
    }
}
