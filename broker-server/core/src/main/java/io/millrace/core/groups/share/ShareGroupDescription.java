package io.millrace.core.groups.share;

import io.millrace.core.groups.common.GroupSummary;
import java.util.Set;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.metadata.image.PartitionId;
import io.millrace.core.groups.common.ClientInfo;
import org.jspecify.annotations.Nullable;
import java.util.List;

/** A share group as ShareGroupDescribe shows it. */
public record ShareGroupDescription(GroupSummary summary, int epoch, List<Member> members, List<ShareOffset> offsets)
        implements GroupDescription {
    public static final String ASSIGNOR = "simple";

    /** Several members may be assigned the same partition. */
    public record Member(
            String id, int epoch, @Nullable String rack, ClientInfo client, List<String> topics, Set<PartitionId> assigned) {}
}
