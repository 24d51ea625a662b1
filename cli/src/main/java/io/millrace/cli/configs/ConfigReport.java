package io.millrace.cli.configs;

import static java.util.stream.Collectors.joining;

import io.millrace.v1.ConfigDescription;
import io.millrace.v1.ConfigSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entity's configs, as --describe prints them. The component names are the keys of --json. */
record ConfigReport(String entityType, @Nullable String entityName, List<Config> configs) {
    record Config(
            String name,
            @Nullable String value,
            String source,
            boolean sensitive,
            boolean readOnly,
            List<Synonym> synonyms) {
        static Config of(ConfigDescription config) {
            return new Config(
                    config.getName(),
                    config.hasValue() ? config.getValue() : null,
                    kafkaName(config.getSource()),
                    config.getSensitive(),
                    config.getReadOnly(),
                    config.getSynonymsList().stream()
                            .map(each -> new Synonym(
                                    each.getName(),
                                    config.getSensitive() ? null : each.getValue(),
                                    kafkaName(each.getSource())))
                            .toList());
        }

        String line() {
            return "  " + name + "=" + value + " sensitive=" + sensitive + " synonyms="
                    + synonyms.stream()
                            .map(each -> each.source() + ":" + each.name() + "=" + each.value())
                            .collect(joining(", ", "{", "}\n"));
        }
    }

    record Synonym(String name, @Nullable String value, String source) {}

    static ConfigReport of(ConfigEntity entity, List<ConfigDescription> configs, boolean all) {
        return new ConfigReport(
                entity.type().plural(),
                entity.name(),
                configs.stream()
                        .filter(config -> all || config.getSource() == entity.ownSource())
                        .map(Config::of)
                        .toList());
    }

    String text(boolean all) {
        String heading = entityName == null
                ? "Default configs for " + entityType + " in the cluster"
                : (all ? "All" : "Dynamic") + " configs for "
                        + EntityType.parse(entityType).singular() + " " + entityName;
        return configs.stream().map(Config::line).collect(joining("", heading + " are:\n", ""));
    }

    private static String kafkaName(ConfigSource source) {
        return switch (source) {
            case CONFIG_SOURCE_TOPIC -> "DYNAMIC_TOPIC_CONFIG";
            case CONFIG_SOURCE_GROUP -> "DYNAMIC_GROUP_CONFIG";
            case CONFIG_SOURCE_DYNAMIC_BROKER -> "DYNAMIC_BROKER_CONFIG";
            case CONFIG_SOURCE_CLUSTER -> "DYNAMIC_DEFAULT_BROKER_CONFIG";
            case CONFIG_SOURCE_BROKER -> "STATIC_BROKER_CONFIG";
            case CONFIG_SOURCE_BROKER_LOGGER -> "DYNAMIC_BROKER_LOGGER_CONFIG";
            case CONFIG_SOURCE_DEFAULT -> "DEFAULT_CONFIG";
            case CONFIG_SOURCE_UNSPECIFIED, UNRECOGNIZED -> "UNKNOWN";
        };
    }
}
