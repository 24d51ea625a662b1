package io.millrace.grpc;

import io.millrace.core.security.Rights;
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

    static FetchOffsetsResponse offsets(FetchOffsetsResponse reply, Rights rights) {
        return reply.toBuilder()
                .clearOffsets()
                .addAllOffsets(visible(reply.getOffsetsList(), GroupOffset::getTopic, rights))
                .build();
    }

    static DescribeGroupResponse group(DescribeGroupResponse reply, Rights rights) {
        DescribeGroupResponse.Builder shown = reply.toBuilder().clearMembers();
        for (MemberDescription member : reply.getMembersList()) {
            shown.addMembers(member.toBuilder()
                    .clearAssigned()
                    .addAllAssigned(visible(member.getAssignedList(), PartitionName::getTopic, rights))
                    .clearTarget()
                    .addAllTarget(visible(member.getTargetList(), PartitionName::getTopic, rights))
                    .clearTopics()
                    .addAllTopics(visible(member.getTopicsList(), name -> name, rights)));
        }
        return shown.build();
    }

    static TransactionDescription transaction(TransactionDescription transaction, Rights rights) {
        return transaction.toBuilder()
                .clearPartitions()
                .addAllPartitions(visible(transaction.getPartitionsList(), PartitionName::getTopic, rights))
                .build();
    }

    private static <T> List<T> visible(List<T> items, Function<T, String> topicOf, Rights rights) {
        return items.stream()
                .filter(item -> rights.seesTopic(topicOf.apply(item)))
                .toList();
    }
}
