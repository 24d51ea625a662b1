package io.millrace.cli.groups;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.GroupListing;
import io.millrace.v1.MemberDescription;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The result of --describe for one group. The component names are the keys of --json, and must not change.
 *
 * @param coordinator the coordinator's host and port
 * @param epoch null for a classic group
 */
record GroupReport(
        String group,
        String type,
        String state,
        int coordinatorId,
        String coordinator,
        String assignor,
        @Nullable Integer epoch,
        List<Member> members,
        List<Position> offsets) {

    record Member(
            String consumerId,
            @Nullable String instanceId,
            String host,
            String clientId,
            boolean classic,
            @Nullable Integer epoch,
            List<TopicPartition> assignment,
            List<TopicPartition> targetAssignment) {}

    /** Nulls stand for no commit, no leader or no member. */
    record Position(
            String topic,
            int partition,
            @Nullable Integer leaderEpoch,
            @Nullable Long currentOffset,
            @Nullable Long logEndOffset,
            @Nullable Long lag,
            @Nullable String consumerId,
            @Nullable String host,
            @Nullable String clientId) {}

    static GroupReport of(
            DescribeGroupResponse found,
            String coordinator,
            Map<TopicPartition, OffsetAndMetadata> commits,
            Map<TopicPartition, Long> ends) {
        GroupListing group = found.getGroup();
        List<Member> members = found.getMembersList().stream()
                .map(member -> member(member, group.getClassic()))
                .sorted(Comparator.comparing(Member::consumerId))
                .toList();
        return new GroupReport(
                group.getGroupId(),
                GroupLabels.typeOf(group),
                GroupLabels.stateOf(group),
                group.getCoordinatorId(),
                coordinator,
                found.getAssignor(),
                group.getClassic() ? null : found.getEpoch(),
                members,
                positions(members, commits, ends));
    }

    private static Member member(MemberDescription found, boolean isGroupClassic) {
        String instanceId = found.getMember().getInstanceId();
        return new Member(
                found.getMember().getMemberId(),
                instanceId.isEmpty() ? null : instanceId,
                found.getClientHost(),
                found.getClientId(),
                found.getClassic(),
                isGroupClassic ? null : found.getMember().getEpoch(),
                OffsetMessages.partitionsOf(found.getAssignedList()),
                OffsetMessages.partitionsOf(found.getTargetList()));
    }

    /** In Kafka's order: members with the most partitions first, and unassigned partitions last. */
    private static List<Position> positions(
            List<Member> members, Map<TopicPartition, OffsetAndMetadata> commits, Map<TopicPartition, Long> ends) {
        var positions = new ArrayList<Position>();
        var unread = new TreeSet<>(commits.keySet());
        var busiestFirst = new ArrayList<>(members);
        busiestFirst.sort(Comparator.comparingInt(member -> -member.assignment().size()));
        for (Member member : busiestFirst) {
            for (TopicPartition each : member.assignment()) {
                positions.add(position(each, commits.get(each), ends.get(each), member));
                unread.remove(each);
            }
        }
        unread.forEach(each -> positions.add(position(each, commits.get(each), ends.get(each), null)));
        return positions;
    }

    private static Position position(
            TopicPartition name, @Nullable OffsetAndMetadata commit, @Nullable Long end, @Nullable Member reader) {
        return new Position(
                name.topic(),
                name.partition(),
                commit == null || commit.leaderEpoch() < 0 ? null : commit.leaderEpoch(),
                commit == null ? null : commit.offset(),
                end,
                commit == null || end == null ? null : end - commit.offset(),
                reader == null ? null : reader.consumerId(),
                reader == null ? null : reader.host(),
                reader == null ? null : reader.clientId());
    }
}
