package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.client.admin.Admin;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.v1.GroupListing;
import io.millrace.v1.TopicListing;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-configs.sh. */
@Command(
        name = "configs",
        description = "Shows and changes the settings of topics, brokers, groups, users and clients, and log levels.")
public final class ConfigsCommand implements Runnable {
    private record Changes(Map<String, String> set, List<String> delete) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--describe", description = "Show the settings that are set on the entity.")
    private boolean describe;

    @Option(names = "--all", description = "Show inherited settings and defaults too.")
    private boolean all;

    @Option(names = "--alter", description = "Make all the changes, or none.")
    private boolean alter;

    @Mixin
    private EntityOptions entities = new EntityOptions();

    @Option(names = "--add-config", paramLabel = "K=V,K=[A,B]", description = "Settings to add or change.")
    private List<String> pairs = new ArrayList<>();

    @Option(
            names = "--add-config-file",
            paramLabel = "FILE",
            description = "A properties file of settings to add or change.")
    private @Nullable Path file;

    @Option(
            names = "--delete-config",
            split = ",",
            paramLabel = "KEY",
            description = "Settings that go back to their inherited values.")
    private List<String> keysToDelete = new ArrayList<>();

    /** Older versions of Kafka's tool took this, and ignored it. */
    @Option(names = "--force", hidden = true)
    boolean force;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public void run() {
        require(describe != alter, "Choose exactly one of --describe and --alter");
        require(describe || !json.isChosen(), "--json needs --describe");
        require(
                alter || (pairs.isEmpty() && file == null && keysToDelete.isEmpty()),
                "--add-config, --add-config-file and --delete-config need --alter");
        EntityType type = entities.type();
        String unsupportedReason = type.unsupportedReason();
        if (unsupportedReason != null) {
            // --describe succeeds with no configs, so that a script that saves every entity type can continue.
            require(describe, unsupportedReason);
            CommandErrors.report(unsupportedReason);
            print(List.of());
        } else if (type.hasQuotas()) {
            runFor(entities.subject());
        } else if (alter) {
            alter(entities.entity()
                    .orElseThrow(() -> new CommandFailure("--alter needs --entity-name"
                            + (type == EntityType.BROKERS ? " or --entity-default" : ""))));
        } else {
            describe(type, entities.entity());
        }
    }

    private void runFor(UserClientEntity subject) {
        Changes changes = alter ? changes() : null;
        try (Admin admin = cluster.admin()) {
            var configs = new UserConfigs(admin.security(), subject);
            if (changes != null) {
                Output.println(configs.alter(changes.set(), changes.delete()));
            } else if (json.isChosen()) {
                json.print(configs.describe());
            } else {
                configs.describe().forEach(report -> Output.println(report.text()));
            }
        }
    }

    private Changes changes() {
        require(pairs.isEmpty() || file == null, "Give --add-config or --add-config-file, not both");
        Map<String, String> set = file == null ? ConfigPairs.parse(String.join(",", pairs)) : PropertiesFile.read(file);
        List<String> delete =
                keysToDelete.stream().map(String::strip).distinct().toList();
        require(
                !set.isEmpty() || !delete.isEmpty(),
                "--alter needs a setting, from --add-config, --add-config-file or --delete-config");
        return new Changes(set, delete);
    }

    private void alter(ConfigEntity entity) {
        Changes changes = changes();
        try (Admin admin = cluster.admin()) {
            CommandErrors.awaitChange(admin.configs().alter(entity.resource(), changes.set(), changes.delete()));
        }
        Output.println(
                entity.name() == null
                        ? "Completed updating default config for brokers in the cluster."
                        : "Completed updating config for " + entity.type().singular() + " " + entity.name() + ".");
    }

    private void describe(EntityType type, Optional<ConfigEntity> named) {
        try (Admin admin = cluster.admin()) {
            require(
                    named.isPresent() || type != EntityType.BROKER_LOGGERS,
                    "broker-loggers need --entity-name, with the id of a broker");
            if (named.isEmpty()) {
                print(describeEach(admin, existing(admin, type)));
            } else if (all || type == EntityType.BROKER_LOGGERS || exists(admin, named.get())) {
                print(List.of(report(admin, named.get())));
            } else {
                String absence = "The " + type.singular() + " '" + named.get().name() + "' doesn't exist";
                // Kafka's tool succeeds for a missing topic too, which hides a mistyped name.
                require(
                        !json.isChosen() && type != EntityType.TOPICS,
                        absence + "; --entity-type " + type.plural() + " alone shows those that do");
                Output.println(absence + " and doesn't have dynamic config.");
            }
        }
    }

    private List<ConfigReport> describeEach(Admin admin, List<ConfigEntity> found) {
        var reports = new ArrayList<ConfigReport>();
        try (var progress = new Progress("Described", found.size())) {
            for (ConfigEntity entity : found) {
                try {
                    reports.add(report(admin, entity));
                } catch (CompletionException failure) {
                    boolean wasJustDeleted = CommandErrors.is(failure, "UNKNOWN_TOPIC_OR_PARTITION");
                    if (!wasJustDeleted) {
                        throw failure;
                    }
                }
                progress.advance(1);
            }
        }
        return reports;
    }

    private ConfigReport report(Admin admin, ConfigEntity entity) {
        return ConfigReport.of(
                entity, admin.configs().describe(entity.resource()).join(), all);
    }

    private void print(List<ConfigReport> reports) {
        if (json.isChosen()) {
            json.print(reports);
        } else {
            reports.forEach(report -> Output.write(report.text(all)));
        }
    }

    /** A registered broker that is down counts as existing, so that describing it reports that it is down. */
    private static boolean exists(Admin admin, ConfigEntity entity) {
        if (entity.resource().hasBrokerId()) {
            return admin.cluster().describe().join().getBrokersList().stream()
                    .anyMatch(broker -> broker.getId() == entity.resource().getBrokerId());
        }
        return existing(admin, entity.type()).contains(entity);
    }

    private static List<ConfigEntity> existing(Admin admin, EntityType type) {
        Stream<String> names = switch (type) {
            case TOPICS -> admin.topics().list().join().stream().map(TopicListing::getName);
            case BROKERS ->
                admin.cluster().describe().join().getBrokersList().stream()
                        .filter(broker -> !broker.getFenced())
                        .map(broker -> String.valueOf(broker.getId()));
            default ->
                Stream.concat(
                                admin.groups().list().join().stream().map(GroupListing::getGroupId),
                                admin.configs().configuredGroups().join().stream())
                        .filter(id -> !id.isEmpty())
                        .distinct()
                        .sorted();
        };
        Stream<ConfigEntity> defaults =
                type == EntityType.BROKERS ? Stream.of(ConfigEntity.brokerDefaults()) : Stream.empty();
        return Stream.concat(names.map(name -> ConfigEntity.of(type, name)), defaults)
                .toList();
    }
}
