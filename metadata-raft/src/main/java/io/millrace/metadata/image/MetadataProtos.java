package io.millrace.metadata.image;

import static java.util.Map.entry;

import io.millrace.common.Address;
import io.millrace.metadata.proto.HostPort;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.StoredMove;
import io.millrace.metadata.proto.StoredRegistration;
import io.millrace.metadata.proto.StoredResource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** Small values to and from their protobuf form. */
public final class MetadataProtos {
    private MetadataProtos() {}

    public static Id of(UUID id) {
        return Id.newBuilder()
                .setHigh(id.getMostSignificantBits())
                .setLow(id.getLeastSignificantBits())
                .build();
    }

    public static HostPort of(Address address) {
        return HostPort.newBuilder()
                .setHost(address.host())
                .setPort(address.port())
                .build();
    }

    public static StoredRegistration of(BrokerRegistration registration) {
        var stored = StoredRegistration.newBuilder()
                .setBrokerId(registration.brokerId())
                .setIncarnation(of(registration.incarnation()))
                .setInterBrokerListener(registration.interBrokerListener())
                .setShardCount(registration.shardCount())
                .setDefaultMinIsr(registration.defaultMinIsr())
                .setSyncsByDefault(registration.syncsByDefault())
                .setMaxReplicas(registration.maxReplicas());
        registration.directoryIds().forEach(id -> stored.addDirectoryIds(of(id)));
        registration.endpoints().forEach((listener, address) -> stored.putEndpoints(listener, of(address)));
        if (registration.rack() != null) {
            stored.setRack(registration.rack());
        }
        return stored.build();
    }

    public static StoredResource of(ConfigResource resource) {
        return StoredResource.newBuilder()
                .setType(StoredResource.Type.valueOf(resource.type().name()))
                .setName(resource.name())
                .build();
    }

    public static StoredMove of(PartitionReassignment reassignment) {
        return StoredMove.newBuilder()
                .addAllOrigin(reassignment.origin())
                .addAllTarget(reassignment.target())
                .setCause(StoredMove.Cause.valueOf(reassignment.cause().name()))
                .build();
    }

    public static PartitionReassignment reassignment(StoredMove stored) {
        return new PartitionReassignment(
                List.copyOf(stored.getOriginList()),
                List.copyOf(stored.getTargetList()),
                PartitionReassignment.Cause.valueOf(stored.getCause().name()));
    }

    public static ConfigResource resource(StoredResource stored) {
        return new ConfigResource(ConfigResource.Type.valueOf(stored.getType().name()), stored.getName());
    }

    public static UUID uuid(Id id) {
        return new UUID(id.getHigh(), id.getLow());
    }

    public static Address address(HostPort hostPort) {
        return new Address(hostPort.getHost(), hostPort.getPort());
    }

    public static BrokerRegistration registration(StoredRegistration stored) {
        return new BrokerRegistration(
                stored.getBrokerId(),
                uuid(stored.getIncarnation()),
                stored.getDirectoryIdsList().stream().map(MetadataProtos::uuid).collect(Collectors.toUnmodifiableSet()),
                stored.hasRack() ? stored.getRack() : null,
                stored.getEndpointsMap().entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, entry -> address(entry.getValue()))),
                stored.getInterBrokerListener(),
                stored.getShardCount(),
                stored.getDefaultMinIsr(),
                stored.getSyncsByDefault(),
                stored.getMaxReplicas());
    }
}
