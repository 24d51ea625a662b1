package io.millrace.grpc.services;

import static io.millrace.core.call.RefusedException.require;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.core.admin.ConfigAdmin.Alteration;
import io.millrace.core.call.RefusedException;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.ConfigDescription;
import io.millrace.v1.ConfigSource;
import io.millrace.v1.ConfigValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts configs to and from the admin service's messages. */
final class ConfigMessages {
    private ConfigMessages() {}

    static ConfigResource resource(io.millrace.v1.ConfigResource named) {
        return switch (named.getResourceCase()) {
            case TOPIC -> ConfigResource.topic(named.getTopic());
            case BROKER_ID -> ConfigResource.broker(named.getBrokerId());
            case GROUP -> ConfigResource.group(named.getGroup());
            case CLUSTER -> {
                require(named.getCluster(), "resource.cluster must be true if it is set");
                yield ConfigResource.CLUSTER;
            }
            case BROKER_LOGGER_ID -> throw new IllegalArgumentException("Loggers are no stored resource");
            case RESOURCE_NOT_SET ->
                throw new RefusedException(
                        ErrorCode.INVALID_REQUEST,
                        "Set the resource's topic, broker_id, cluster, group or broker_logger_id");
        };
    }

    static Alteration alteration(AlterConfigsRequest request) {
        return new Alteration(
                resource(request.getResource()), edits(request), request.getReplace(), request.getValidateOnly());
    }

    static List<ConfigEdit> edits(AlterConfigsRequest request) {
        var edits = new ArrayList<ConfigEdit>();
        request.getDeleteList().forEach(name -> edits.add(new ConfigEdit(name, Operation.DELETE, null)));
        request.getSetMap().forEach((name, text) -> edits.add(new ConfigEdit(name, Operation.SET, text)));
        request.getAppendMap().forEach((name, text) -> edits.add(new ConfigEdit(name, Operation.APPEND, text)));
        request.getSubtractMap().forEach((name, text) -> edits.add(new ConfigEdit(name, Operation.SUBTRACT, text)));
        return edits;
    }

    static ConfigDescription description(ConfigEntry entry) {
        var description = ConfigDescription.newBuilder()
                .setName(entry.name())
                .setSource(source(entry.source()))
                .setType(entry.type().name())
                .setReadOnly(entry.readOnly())
                .setSensitive(entry.isSensitive())
                .setDocumentation(entry.documentation());
        if (entry.value() != null) {
            description.setValue(entry.value());
        }
        entry.synonyms().forEach(each -> description.addSynonyms(value(each.name(), each.value(), each.source())));
        return description.build();
    }

    static ConfigValue value(String name, @Nullable String value, ConfigEntry.Source source) {
        return ConfigValue.newBuilder()
                .setName(name)
                .setValue(requireNonNullElse(value, ""))
                .setSource(source(source))
                .build();
    }

    private static ConfigSource source(ConfigEntry.Source source) {
        return switch (source) {
            case TOPIC -> ConfigSource.CONFIG_SOURCE_TOPIC;
            case GROUP -> ConfigSource.CONFIG_SOURCE_GROUP;
            case BROKER -> ConfigSource.CONFIG_SOURCE_DYNAMIC_BROKER;
            case CLUSTER -> ConfigSource.CONFIG_SOURCE_CLUSTER;
            case LOGGER -> ConfigSource.CONFIG_SOURCE_BROKER_LOGGER;
            case FILE -> ConfigSource.CONFIG_SOURCE_BROKER;
            case DEFAULT -> ConfigSource.CONFIG_SOURCE_DEFAULT;
        };
    }
}
