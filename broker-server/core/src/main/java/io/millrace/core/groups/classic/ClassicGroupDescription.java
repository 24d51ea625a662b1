package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A classic group as DescribeGroups shows it. The protocol, metadata and assignments are empty unless it is stable. */
public record ClassicGroupDescription(GroupSummary summary, String protocol, List<Member> members)
        implements GroupDescription {
    /** The metadata and the assignment are opaque to the coordinator. */
    public record Member(
            String memberId,
            @Nullable String instanceId,
            ClientInfo client,
            ByteString metadata,
            ByteString assignment) {
        /** Empty unless the assignment is in the consumer protocol's format. */
        public Set<PartitionId> assigned(ClusterImage image) {
            return ConsumerProtocol.assignedIn(assignment, image);
        }
    }

    /** A group that has offsets and has never had members. As in Kafka, it counts as an empty classic group. */
    public static ClassicGroupDescription ofSimpleGroup(String id) {
        return new ClassicGroupDescription(
                new GroupSummary(id, ClassicGroups.TYPE, "", GroupState.EMPTY), "", List.of());
    }
}
