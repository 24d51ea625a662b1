package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.v1.ConfigResource;
import io.millrace.v1.ConfigSource;
import org.jspecify.annotations.Nullable;

/**
 * The topic, broker or group whose configs are described or altered.
 *
 * @param name null for the cluster-wide broker defaults
 * @param ownSource the source of configs that are set on this entity itself
 */
record ConfigEntity(EntityType type, @Nullable String name, ConfigResource resource, ConfigSource ownSource) {
    static ConfigEntity brokerDefaults() {
        return new ConfigEntity(
                EntityType.BROKERS,
                null,
                ConfigResource.newBuilder().setCluster(true).build(),
                ConfigSource.CONFIG_SOURCE_CLUSTER);
    }

    static ConfigEntity of(EntityType type, String name) {
        require(!name.isEmpty(), "The " + type.singular() + "'s name is empty");
        var resource = ConfigResource.newBuilder();
        return switch (type) {
            case TOPICS ->
                new ConfigEntity(type, name, resource.setTopic(name).build(), ConfigSource.CONFIG_SOURCE_TOPIC);
            case GROUPS ->
                new ConfigEntity(type, name, resource.setGroup(name).build(), ConfigSource.CONFIG_SOURCE_GROUP);
            case BROKERS ->
                new ConfigEntity(
                        type,
                        name,
                        resource.setBrokerId(brokerId(name)).build(),
                        ConfigSource.CONFIG_SOURCE_DYNAMIC_BROKER);
            case BROKER_LOGGERS ->
                new ConfigEntity(
                        type,
                        name,
                        resource.setBrokerLoggerId(brokerId(name)).build(),
                        ConfigSource.CONFIG_SOURCE_BROKER_LOGGER);
            default -> throw new IllegalStateException(type + " have no settings");
        };
    }

    private static int brokerId(String name) {
        require(
                name.matches("\\d{1,10}") && Long.parseLong(name) <= Integer.MAX_VALUE,
                "A broker is named by its id, as in --broker 1, not '" + name + "'");
        return Integer.parseInt(name);
    }
}
