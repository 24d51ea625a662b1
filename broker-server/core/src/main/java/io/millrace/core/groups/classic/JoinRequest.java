package io.millrace.core.groups.classic;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A JoinGroup request.
 *
 * @param memberId empty on the first join
 * @param protocols the member's metadata for each protocol that it supports, the preferred one first
 * @param requiresKnownMemberId whether the client handles MEMBER_ID_REQUIRED (KIP-394), so that its retries leave no
 *     orphaned members
 * @param canSkipAssignment whether the client can lead a generation that has its assignments already (KIP-814)
 */
public record JoinRequest(
        String memberId,
        @Nullable String instanceId,
        ClientInfo client,
        int sessionTimeoutMs,
        int rebalanceTimeoutMs,
        String protocolType,
        Map<String, ByteString> protocols,
        boolean requiresKnownMemberId,
        boolean canSkipAssignment) {

    private static final int HEAP_BYTES = 800;
    private static final int HEAP_BYTES_PER_PROTOCOL = 200;

    public String preferredProtocol() {
        return protocols.keySet().iterator().next();
    }

    /** Starts with the instance id or the client id, so that operators can recognise the member. */
    public String newMemberId() {
        return ClientInfo.shorten(requireNonNullElse(instanceId, client.id())) + "-" + UUID.randomUUID();
    }

    public long sizeInBytes() {
        long size = client.id().length() + (instanceId == null ? 0L : instanceId.length());
        for (Map.Entry<String, ByteString> protocol : protocols.entrySet()) {
            size += protocol.getKey().length() + protocol.getValue().size();
        }
        return size;
    }

    /** Heap for a member that joined with this request, including its timer. */
    public long heapBytes() {
        return HEAP_BYTES
                + CoordinatorMemory.sizeOf(protocolType)
                + 2 * sizeInBytes()
                + (long) HEAP_BYTES_PER_PROTOCOL * protocols.size();
    }

    public Outcome<Done> check(NodeConfig config) {
        int leastMs = config.get(GroupSettings.MIN_SESSION_TIMEOUT_MS);
        int mostMs = config.get(GroupSettings.MAX_SESSION_TIMEOUT_MS);
        if (sessionTimeoutMs < leastMs || sessionTimeoutMs > mostMs) {
            return Outcome.refused(
                    ErrorCode.INVALID_SESSION_TIMEOUT,
                    "The session timeout must be from " + leastMs + " to " + mostMs + " ms.");
        }
        if (protocolType.isEmpty() || protocols.isEmpty()) {
            return Outcome.refused(
                    ErrorCode.INCONSISTENT_GROUP_PROTOCOL, "A member must name a protocol and its type.");
        }
        return RecordFields.fits(memberId)
                        && RecordFields.fits(instanceId)
                        && RecordFields.fits(protocolType)
                        && protocols.keySet().stream().allMatch(RecordFields::fits)
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        "A member id, instance id or protocol name is longer than " + Short.MAX_VALUE + " bytes.");
    }
}
