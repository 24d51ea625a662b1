package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.security.Caller;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a group of the consumer protocol has said about itself.
 *
 * @param asGuest its last request to join, if it speaks the classic protocol
 */
record Profile(
        @Nullable String instanceId,
        @Nullable String rack,
        Client client,
        int rebalanceTimeoutMs,
        Subscription subscription,
        @Nullable JoinRequest asGuest) {

    private static final int HEAP_BYTES = 1000;

    static Profile of(ConsumerHeartbeat joining) {
        return new Profile(joining.member().instanceId(), null, joining.client(), -1, Subscription.NOTHING, null)
                .updatedBy(joining);
    }

    static Profile ofGuest(JoinRequest request, ConsumerBytes.Metadata metadata) {
        return new Profile(
                request.instanceId(),
                null,
                request.client(),
                request.rebalanceTimeoutMs(),
                new Subscription(metadata.topics(), "", null, null),
                request);
    }

    static Profile of(StoredConsumer stored) {
        String instanceId = stored.hasInstanceId() ? stored.getInstanceId() : null;
        var client = new Client(stored.getClientId(), stored.getClientHost());
        var protocols = new LinkedHashMap<String, ByteString>();
        stored.getClassicProtocolsList().forEach(each -> protocols.put(each.getName(), each.getMetadata()));
        return new Profile(
                instanceId,
                stored.hasRack() ? stored.getRack() : null,
                client,
                stored.getRebalanceTimeoutMs(),
                new Subscription(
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
                                GroupSummary.CONSUMERS,
                                protocols,
                                false,
                                false));
    }

    Profile updatedBy(ConsumerHeartbeat beat) {
        return new Profile(
                instanceId,
                beat.rack() == null ? rack : beat.rack(),
                beat.client(),
                beat.rebalanceTimeoutMs() == -1 ? rebalanceTimeoutMs : beat.rebalanceTimeoutMs(),
                beat.applyTo(subscription),
                null);
    }

    long sizeInBytes() {
        return subscription.sizeInBytes() + (asGuest == null ? 0 : asGuest.sizeInBytes());
    }

    /** What a member with this profile takes, with its timers but without its partitions. */
    long heapBytes() {
        return HEAP_BYTES
                + StateMemory.sizeOf(instanceId)
                + StateMemory.sizeOf(rack)
                + StateMemory.sizeOf(client.id())
                + subscription.heapBytes()
                + (asGuest == null ? 0 : asGuest.heapBytes());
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
        Optional.ofNullable(subscription.reader())
                .ifPresent(
                        reader -> stored.setReaderPrincipal(reader.principal()).setReaderHost(reader.host()));
        if (asGuest != null) {
            stored.setClassicSessionTimeoutMs(asGuest.sessionTimeoutMs());
            asGuest.protocols()
                    .forEach((name, metadata) -> stored.addClassicProtocols(StoredConsumer.ClassicProtocol.newBuilder()
                            .setName(name)
                            .setMetadata(metadata)));
        }
        return stored.build();
    }
}
