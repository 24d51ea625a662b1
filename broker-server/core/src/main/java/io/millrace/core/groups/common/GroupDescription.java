package io.millrace.core.groups.common;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group and its members. */
public sealed interface GroupDescription {
    GroupSummary summary();

    List<?> members();

    /** The protocol, and the members' metadata and assignments, are empty unless the group is stable. */
    record Classic(GroupSummary summary, String protocol, List<ClassicEntry> members) implements GroupDescription {}

    /** The group does not look into the bytes. */
    record ClassicEntry(
            String memberId,
            @Nullable String instanceId,
            ClientInfo client,
            ByteString metadata,
            ByteString assignment) {
        /** Makes sense only if the members are consumers. */
        public Set<PartitionId> assigned(ClusterImage image) {
            return ConsumerProtocol.assignedIn(assignment, image);
        }
    }

    /** A group of the consumer protocol. */
    record Consumers(GroupSummary summary, int epoch, String assignor, List<ConsumerEntry> members)
            implements GroupDescription {}

    /** {@code target} is what it will have once the group is stable. */
    record ConsumerEntry(
            MemberIdentity identity,
            @Nullable String rack,
            ClientInfo client,
            ConsumerSubscription subscription,
            Set<PartitionId> assigned,
            Set<PartitionId> target,
            boolean usesClassicProtocol) {}
}
