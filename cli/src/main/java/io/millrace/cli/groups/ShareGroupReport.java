package io.millrace.cli.groups;

import io.millrace.client.TopicPartition;
import io.millrace.v1.QueuePartition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of --describe for one share group. The component names are the keys of --json, and must not change.
 *
 * @param coordinator the coordinator's host and port
 */
record ShareGroupReport(
        String group,
        String state,
        int coordinatorId,
        String coordinator,
        @Nullable Integer epoch,
        List<Member> members,
        List<SharePartitionReport> offsets) {

    record Member(
            String consumerId,
            String host,
            String clientId,
            @Nullable Integer epoch,
            List<TopicPartition> assignment) {}

    static ShareGroupReport of(GroupReport group, List<QueuePartition> partitions) {
        return new ShareGroupReport(
                group.group(),
                group.state(),
                group.coordinatorId(),
                group.coordinator(),
                group.epoch(),
                group.members().stream()
                        .map(each -> new Member(
                                each.consumerId(), each.host(), each.clientId(), each.epoch(), each.assignment()))
                        .toList(),
                partitions.stream().map(SharePartitionReport::of).toList());
    }
}
