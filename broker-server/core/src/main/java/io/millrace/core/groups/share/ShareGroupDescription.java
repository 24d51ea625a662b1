package io.millrace.core.groups.share;

import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A share group as ShareGroupDescribe shows it. */
public record ShareGroupDescription(GroupSummary summary, int epoch, List<Member> members, List<ShareOffset> offsets)
        implements GroupDescription {
    public static final String ASSIGNOR = "simple";

    /** Several members may be assigned the same partition. */
    public record Member(
            String id,
            int epoch,
            @Nullable String rack,
            ClientInfo client,
            List<String> topics,
            Set<PartitionId> assigned) {}
}
