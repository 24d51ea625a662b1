package io.millrace.core.groups.consumer;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.groups.classic.ConsumerProtocol;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.security.Caller;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a consumer group has told the coordinator about itself.
 *
 * @param classicJoin the member's latest JoinGroup request, if it uses the classic protocol
 */
record MemberMetadata(
        @Nullable String instanceId,
        @Nullable String rack,
        ClientInfo client,
        int rebalanceTimeoutMs,
        ConsumerSubscription subscription,
        @Nullable JoinRequest classicJoin) {

    private static final int HEAP_BYTES = 1000;

    static MemberMetadata of(ConsumerHeartbeat joining) {
        return new MemberMetadata(
                        joining.member().instanceId(), null, joining.client(), -1, ConsumerSubscription.EMPTY, null)
                .updatedBy(joining);
    }

    static MemberMetadata ofClassicMember(JoinRequest request, ConsumerProtocol.Metadata metadata) {
        return new MemberMetadata(
                request.instanceId(),
                null,
                request.client(),
                request.rebalanceTimeoutMs(),
                new ConsumerSubscription(metadata.topics(), "", null, null),
                request);
    }

    static MemberMetadata of(StoredConsumer stored) {
        String instanceId = stored.hasInstanceId() ? stored.getInstanceId() : null;
        var client = new ClientInfo(stored.getClientId(), stored.getClientHost());
        var protocols = new LinkedHashMap<String, ByteString>();
        stored.getClassicProtocolsList().forEach(each -> protocols.put(each.getName(), each.getMetadata()));
        return new MemberMetadata(
                instanceId,
                stored.hasRack() ? stored.getRack() : null,
                client,
                stored.getRebalanceTimeoutMs(),
                new ConsumerSubscription(
                        Set.copyOf(stored.getTopicsList()),
                        stored.getPattern(),
                        stored.hasAssignor() ? stored.getAssignor() : null,
                        stored.getReaderPrincipal().isEmpty()
                                ? null
                                : new Caller(stored.getReaderPrincipal(), stored.getReaderHost())),
                protocols.isEmpty()
                        ? null
                        : new JoinRequest(
                                "",
                                instanceId,
                                client,
                                stored.getClassicSessionTimeoutMs(),
                                stored.getRebalanceTimeoutMs(),
                                GroupSummary.CONSUMER_PROTOCOL_TYPE,
                                protocols,
                                false,
                                false));
    }

    MemberMetadata updatedBy(ConsumerHeartbeat heartbeat) {
        return new MemberMetadata(
                instanceId,
                heartbeat.rack() == null ? rack : heartbeat.rack(),
                heartbeat.client(),
                heartbeat.rebalanceTimeoutMs() == -1 ? rebalanceTimeoutMs : heartbeat.rebalanceTimeoutMs(),
                heartbeat.applyTo(subscription),
                null);
    }

    long sizeInBytes() {
        return subscription.sizeInBytes() + (classicJoin == null ? 0 : classicJoin.sizeInBytes());
    }

    /** Heap for a member with this metadata, including its timers but not its partitions. */
    long heapBytes() {
        return HEAP_BYTES
                + CoordinatorMemory.sizeOf(instanceId)
                + CoordinatorMemory.sizeOf(rack)
                + CoordinatorMemory.sizeOf(client.id())
                + subscription.heapBytes()
                + (classicJoin == null ? 0 : classicJoin.heapBytes());
    }

    StoredConsumer addTo(StoredConsumer.Builder stored) {
        stored.setClientId(client.id())
                .setClientHost(client.host())
                .setRebalanceTimeoutMs(rebalanceTimeoutMs)
                .addAllTopics(subscription.topics())
                .setPattern(subscription.pattern());
        Optional.ofNullable(instanceId).ifPresent(stored::setInstanceId);
        Optional.ofNullable(rack).ifPresent(stored::setRack);
        Optional.ofNullable(subscription.assignor()).ifPresent(stored::setAssignor);
        Optional.ofNullable(subscription.caller())
                .ifPresent(
                        reader -> stored.setReaderPrincipal(reader.principal()).setReaderHost(reader.host()));
        if (classicJoin != null) {
            stored.setClassicSessionTimeoutMs(classicJoin.sessionTimeoutMs());
            classicJoin
                    .protocols()
                    .forEach((name, metadata) -> stored.addClassicProtocols(StoredConsumer.ClassicProtocol.newBuilder()
                            .setName(name)
                            .setMetadata(metadata)));
        }
        return stored.build();
    }
}
