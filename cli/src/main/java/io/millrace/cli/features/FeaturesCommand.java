package io.millrace.cli.features;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.admin.Admin;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.features.MetadataVersions;
import io.millrace.v1.DescribeFeaturesResponse;
import io.millrace.v1.FeatureDescription;
import io.millrace.v1.FeatureLevelUpdate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-features.sh. */
@Command(name = "features", description = "Shows and changes the features that Kafka's clients see.")
public final class FeaturesCommand {
    private static final String METADATA_VERSION = KafkaFeature.METADATA_VERSION.featureName();

    record FeatureJson(
            String feature, int supportedMinVersion, int supportedMaxVersion, int finalizedVersionLevel, long epoch) {}

    /** The flags that upgrade and downgrade share. */
    static final class Targets {
        @Option(names = "--metadata", paramLabel = "VERSION", description = "Only metadata.version, such as 4.4-IV2.")
        private @Nullable String metadata;

        @Option(
                names = "--release-version",
                paramLabel = "VERSION",
                description = "Every feature, as version-mapping shows.")
        private @Nullable String release;

        @Option(names = "--feature", paramLabel = "NAME=LEVEL", description = "One feature; may be repeated.")
        private List<String> features = new ArrayList<>();

        Map<String, Integer> levels() {
            Map<String, Integer> levels = FeatureArguments.levels(features);
            if (release != null) {
                require(
                        metadata == null && levels.isEmpty(),
                        "Can not specify `release-version` with other feature flags.");
                FinalizedFeatures mapped = mappingOf(release);
                Stream.of(KafkaFeature.values())
                        .forEach(feature -> levels.put(feature.featureName(), mapped.levelOf(feature)));
            } else if (metadata != null) {
                Output.println(" `metadata` flag is deprecated and may be removed in a future release.");
                FeatureArguments.putOnce(levels, METADATA_VERSION, FeatureArguments.metadataVersion(metadata));
            }
            return levels;
        }
    }

    /** The flags of every subcommand that changes features. */
    static final class Mode {
        @Option(names = "--dry-run", description = "Only check whether the change is possible.")
        private boolean dryRun;

        /** No downgrade that Millrace allows loses metadata. */
        @Option(names = "--unsafe", hidden = true)
        boolean unsafe;
    }

    private enum Action {
        UPGRADE("upgrade"),
        DOWNGRADE("downgrade"),
        DISABLE("disable");

        private final String verb;

        Action(String verb) {
            this.verb = verb;
        }

        String target(int level) {
            return this == DISABLE ? "." : " to " + level + ".";
        }
    }

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "describe", description = "Lists the supported and the finalized levels.")
    void describe(
            @Option(names = "--node-id", paramLabel = "ID", description = "The broker to ask.") @Nullable
                    Integer nodeId,
            @Mixin JsonOption json) {
        require(nodeId == null || nodeId >= 0, "Invalid node id " + nodeId + ": must be non-negative.");
        DescribeFeaturesResponse response;
        try (Admin admin = cluster.admin()) {
            response = (nodeId == null
                            ? admin.features().describe()
                            : admin.features().describe(nodeId))
                    .join();
        }
        if (json.isChosen()) {
            json.print(response.getFeaturesList().stream()
                    .map(each -> new FeatureJson(
                            each.getName(),
                            each.getMinSupportedLevel(),
                            each.getMaxSupportedLevel(),
                            each.getFinalizedLevel(),
                            response.getEpoch()))
                    .toList());
            return;
        }
        for (FeatureDescription feature : response.getFeaturesList()) {
            IntFunction<String> text =
                    feature.getName().equals(METADATA_VERSION) ? MetadataVersions::nameOf : String::valueOf;
            Output.println(String.format(
                    "Feature: %-40s  SupportedMinVersion: %-15s  SupportedMaxVersion: %-15s  FinalizedVersionLevel: %-15s  Epoch: %s",
                    feature.getName(),
                    text.apply(feature.getMinSupportedLevel()),
                    text.apply(feature.getMaxSupportedLevel()),
                    text.apply(feature.getFinalizedLevel()),
                    response.getEpoch()));
        }
    }

    @Command(name = "upgrade", description = "Raises features. Raising metadata.version finalizes an upgrade.")
    void upgrade(@Mixin Targets targets, @Mixin Mode mode) {
        change(Action.UPGRADE, targets.levels(), mode);
    }

    @Command(name = "downgrade", description = "Lowers features. metadata.version cannot be lowered.")
    void downgrade(@Mixin Targets targets, @Mixin Mode mode) {
        change(Action.DOWNGRADE, targets.levels(), mode);
    }

    @Command(name = "disable", description = "Lowers features to 0.")
    void disable(
            @Option(names = "--feature", paramLabel = "NAME", description = "One feature; may be repeated.") @Nullable
                    List<String> names,
            @Mixin Mode mode) {
        var levels = new TreeMap<String, Integer>();
        Stream.ofNullable(names).flatMap(List::stream).forEach(name -> FeatureArguments.putOnce(levels, name, 0));
        change(Action.DISABLE, levels, mode);
    }

    @Command(
            name = "version-mapping",
            description = "Shows each feature's level at a release version. Needs no cluster.")
    void versionMapping(
            @Option(names = "--release-version", paramLabel = "VERSION", description = "Default: the newest.") @Nullable
                    String given) {
        String release = given == null ? MetadataVersions.nameOf(KafkaFeature.METADATA_VERSION.maxLevel()) : given;
        FinalizedFeatures mapped = mappingOf(release);
        Output.println(METADATA_VERSION + "=" + mapped.levelOf(KafkaFeature.METADATA_VERSION) + " (" + release + ")");
        Stream.of(KafkaFeature.values())
                .filter(feature -> feature != KafkaFeature.METADATA_VERSION)
                .forEach(feature -> Output.println(feature.featureName() + "=" + mapped.levelOf(feature)));
    }

    @Command(name = "feature-dependencies", description = "Shows what a feature's level requires. Needs no cluster.")
    void featureDependencies(
            @Option(
                            names = "--feature",
                            required = true,
                            paramLabel = "NAME=LEVEL",
                            description = "One feature; may be repeated.")
                    List<String> arguments) {
        for (String argument : arguments) {
            Map.Entry<String, Integer> given = FeatureArguments.level(argument);
            int level = given.getValue();
            KafkaFeature feature = KafkaFeature.named(given.getKey())
                    .orElseThrow(() -> new CommandFailure(
                            "Unknown feature: " + given.getKey() + ". The features are: " + KafkaFeature.names()));
            require(
                    KafkaFeature.withLevel(given.getKey(), level).isOk(),
                    "No feature:" + given.getKey() + " with feature level " + level + ". Its levels are "
                            + feature.minLevel() + "-" + feature.maxLevel());
            if (feature == KafkaFeature.METADATA_VERSION) {
                Output.println(withName(level) + " has no dependencies.");
            } else if (level == feature.maxLevel()) {
                Output.println(given.getKey() + "=" + level + " has no dependencies.");
            } else {
                Output.println(given.getKey() + "=" + level + " requires:");
                Output.println(
                        "    " + withName(MetadataVersions.ofLevel(FeatureGate.CHANGING_KAFKA_FEATURES.level())));
            }
        }
    }

    private static String withName(int metadataVersion) {
        return METADATA_VERSION + "=" + metadataVersion + " (" + MetadataVersions.nameOf(metadataVersion) + ")";
    }

    private static FinalizedFeatures mappingOf(String release) {
        return FinalizedFeatures.NEWEST.with(KafkaFeature.METADATA_VERSION, FeatureArguments.metadataVersion(release));
    }

    private void change(Action action, Map<String, Integer> levels, Mode mode) {
        require(!levels.isEmpty(), "You must specify at least one feature to " + action.verb);
        var updates = new ArrayList<FeatureLevelUpdate>();
        levels.forEach((name, level) -> updates.add(FeatureLevelUpdate.newBuilder()
                .setName(name)
                .setLevel(level)
                .setDowngrade(action != Action.UPGRADE)
                .build()));
        try (Admin admin = cluster.admin()) {
            if (mode.dryRun) {
                admin.features().validate(updates).join();
            } else {
                CommandErrors.awaitChange(admin.features().update(updates));
            }
        } catch (CompletionException failure) {
            if (!CommandErrors.is(failure, "INVALID_UPDATE_VERSION")) {
                throw failure;
            }
            String reason = KafkaFeature.ALL_UPDATES_FAILED
                    + CommandErrors.unwrap(failure).getMessage();
            levels.forEach((name, level) -> Output.println(OneLine.of((mode.dryRun ? "Can not " : "Could not ")
                    + action.verb + " " + name + action.target(level) + " " + reason)));
            throw new CommandFailure(levels.size() + " out of " + levels.size() + " operation(s) failed.");
        }
        levels.forEach((name, level) ->
                Output.println(name + (mode.dryRun ? " can be " : " was ") + action.verb + "d" + action.target(level)));
    }
}
