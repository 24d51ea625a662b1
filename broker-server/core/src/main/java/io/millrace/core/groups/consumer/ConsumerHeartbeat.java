package io.millrace.core.groups.consumer;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.security.Caller;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A ConsumerGroupHeartbeat request, which also joins and leaves. A field that is null or -1 is unchanged.
 *
 * @param member its generation is the member epoch, or one of the constants here
 * @param rebalanceTimeoutMs how long the member may take to revoke partitions
 * @param owned the partitions that the member is consuming
 * @param caller the principal whose ACLs limit what the pattern matches; null if there is no limit
 */
public record ConsumerHeartbeat(
        MemberIdentity member,
        ClientInfo client,
        @Nullable String rack,
        int rebalanceTimeoutMs,
        @Nullable Set<String> topics,
        @Nullable String pattern,
        @Nullable String assignor,
        @Nullable Set<PartitionId> owned,
        @Nullable Caller caller) {
    public static final int JOINING = 0;
    public static final int LEAVING = -1;

    /** A static member that will come back. It keeps its partitions until its session expires. */
    public static final int STATIC_LEAVING = -2;

    public ConsumerHeartbeat withCaller(@Nullable Caller newCaller) {
        return new ConsumerHeartbeat(
                member, client, rack, rebalanceTimeoutMs, topics, pattern, assignor, owned, newCaller);
    }

    int epoch() {
        return member.generation();
    }

    /** A client sends all fields again when it may have missed a response. */
    boolean isFullRequest() {
        return rebalanceTimeoutMs != -1 && (topics != null || pattern != null) && owned != null;
    }

    ConsumerSubscription applyTo(ConsumerSubscription before) {
        String nextPattern = requireNonNullElse(pattern, before.pattern());
        return new ConsumerSubscription(
                requireNonNullElse(topics, before.topics()),
                nextPattern,
                assignor == null ? before.assignor() : assignor,
                nextPattern.isEmpty() ? null : caller);
    }

    public Outcome<Done> check(NodeConfig config) {
        if (!config.get(GroupSettings.REBALANCE_PROTOCOLS).contains("consumer")) {
            return Outcome.refused(
                    ErrorCode.UNSUPPORTED_VERSION,
                    "The consumer protocol is not in " + GroupSettings.REBALANCE_PROTOCOLS + ".");
        }
        String problem = problem();
        List<String> assignors = config.get(GroupSettings.CONSUMER_ASSIGNORS);
        if (isIncrementalJoin()) {
            return Outcome.refused(ErrorCode.UNKNOWN_MEMBER_ID, "The member has left; join again with all fields.");
        }
        if (problem != null) {
            return Outcome.refused(ErrorCode.INVALID_REQUEST, problem);
        }
        if (assignor != null && !assignors.contains(assignor)) {
            return Outcome.refused(
                    ErrorCode.UNSUPPORTED_ASSIGNOR,
                    "There is no assignor " + Text.quote(assignor) + "; there are " + String.join(", ", assignors)
                            + ".");
        }
        return Done.OK;
    }

    /**
     * If librdkafka unsubscribes during a revocation, its next join has only the new subscription, without the rebalance
     * timeout, instance id or assignor. INVALID_REQUEST is fatal to it, while UNKNOWN_MEMBER_ID makes it send them all.
     */
    private boolean isIncrementalJoin() {
        return epoch() == JOINING && rebalanceTimeoutMs == -1 && owned == null && (topics != null || pattern != null);
    }

    private @Nullable String problem() {
        if (member.memberId().isBlank() || "".equals(member.instanceId()) || "".equals(rack)) {
            return "A member id, instance id or rack cannot be empty.";
        }
        if (!RecordFields.fits(member.memberId())
                || !RecordFields.fits(member.instanceId())
                || !RecordFields.fits(rack)) {
            return "A member id, instance id or rack is longer than " + Short.MAX_VALUE + " bytes.";
        }
        if (epoch() == JOINING && !(isFullRequest() && Set.of().equals(owned))) {
            return "A member joins with a subscription, a rebalance timeout and an empty list of partitions.";
        }
        if (epoch() < STATIC_LEAVING || (epoch() == STATIC_LEAVING && member.instanceId() == null)) {
            return "This member cannot have epoch " + epoch() + ".";
        }
        return null;
    }
}
