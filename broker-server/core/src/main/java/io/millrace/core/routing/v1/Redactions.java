package io.millrace.core.routing.v1;

import io.millrace.core.security.Permissions;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsResponse;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.MemberDescription;
import io.millrace.v1.PartitionName;
import io.millrace.v1.TransactionDescription;
import java.util.List;
import java.util.function.Function;

/** Takes the topics that a caller may not describe out of what a coordinator has answered. */
final class Redactions {
    private Redactions() {}

    static FetchOffsetsResponse offsets(FetchOffsetsResponse response, Permissions permissions) {
        return response.toBuilder()
                .clearOffsets()
                .addAllOffsets(visible(response.getOffsetsList(), GroupOffset::getTopic, permissions))
                .build();
    }

    static DescribeGroupResponse group(DescribeGroupResponse response, Permissions permissions) {
        DescribeGroupResponse.Builder shown = response.toBuilder().clearMembers();
        for (MemberDescription member : response.getMembersList()) {
            shown.addMembers(member.toBuilder()
                    .clearAssigned()
                    .addAllAssigned(visible(member.getAssignedList(), PartitionName::getTopic, permissions))
                    .clearTarget()
                    .addAllTarget(visible(member.getTargetList(), PartitionName::getTopic, permissions))
                    .clearTopics()
                    .addAllTopics(visible(member.getTopicsList(), name -> name, permissions)));
        }
        return shown.build();
    }

    static TransactionDescription transaction(TransactionDescription transaction, Permissions permissions) {
        return transaction.toBuilder()
                .clearPartitions()
                .addAllPartitions(visible(transaction.getPartitionsList(), PartitionName::getTopic, permissions))
                .build();
    }

    private static <T> List<T> visible(List<T> items, Function<T, String> topicOf, Permissions permissions) {
        return items.stream()
                .filter(item -> permissions.seesTopic(topicOf.apply(item)))
                .toList();
    }
}
