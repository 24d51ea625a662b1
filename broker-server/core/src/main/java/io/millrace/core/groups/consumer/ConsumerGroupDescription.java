package io.millrace.core.groups.consumer;

import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A consumer group as ConsumerGroupDescribe shows it. */
public record ConsumerGroupDescription(GroupSummary summary, int epoch, String assignor, List<Member> members)
        implements GroupDescription {
    /** {@code target} is what the member will be assigned once the group is stable. */
    public record Member(
            MemberIdentity identity,
            @Nullable String rack,
            ClientInfo client,
            ConsumerSubscription subscription,
            Set<PartitionId> assigned,
            Set<PartitionId> target,
            boolean usesClassicProtocol) {}
}
