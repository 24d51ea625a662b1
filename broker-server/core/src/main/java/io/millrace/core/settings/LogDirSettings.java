package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.ANY_LONG;
import static io.millrace.core.settings.types.ValueType.LIST;
import static io.millrace.core.settings.types.ValueType.longFrom;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.image.ConfigResource;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The settings that decide which of a broker's log directories holds a replica. */
public final class LogDirSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    public static final Setting<List<String>> CORDONED = DECLARED.addDynamic(
            "cordoned.log.dirs",
            LIST,
            "",
            "Entries of `log.dirs` that get no new replicas, or `*` for all. A broker with no other directory is assigned none.");
    private static final Setting<Long> MOVE_RATE = DECLARED.addDynamic(
            "replica.alter.log.dirs.io.max.bytes.per.second",
            ANY_LONG,
            Long.toString(Long.MAX_VALUE),
            "The rate at which a broker copies replicas between its log directories. A negative one is no limit.");
    public static final Setting<Long> MIN_IMBALANCE_BYTES = DECLARED.addDynamic(
            "balancer.log.dirs.min.imbalance.bytes",
            longFrom(0),
            "67108864",
            "The balancer leaves a broker's log directories alone while they differ by less. Not a Kafka setting.");

    private static final String ALL = "*";

    private LogDirSettings() {}

    public static long moveBytesPerSecond(NodeConfig config) {
        long rate = config.get(MOVE_RATE);
        return rate < 0 ? Long.MAX_VALUE : Math.max(1, rate);
    }

    /** A stored entry whose directory has since been taken out of {@code log.dirs} is passed over. */
    public static Set<Path> cordoned(NodeConfig config) {
        return config.logDirs().stream()
                .filter(directory ->
                        config.get(CORDONED).stream().anyMatch(entry -> entry.equals(ALL) || names(entry, directory)))
                .collect(Collectors.toSet());
    }

    /** Checks a change of dynamic configs. An entry that was there before may stay. */
    public static Outcome<Done> checkChange(
            NodeConfig config, ConfigResource resource, Map<String, String> before, Map<String, String> after) {
        String text = after.get(CORDONED.key());
        String earlier = before.getOrDefault(CORDONED.key(), "");
        if (resource.type() != ConfigResource.Type.BROKER || text == null || text.equals(earlier)) {
            return Done.OK;
        }
        Optional<String> problem = resource.equals(ConfigResource.CLUSTER)
                ? Optional.of("can be set only for one broker")
                : problemWith(CORDONED.parse(text), CORDONED.parse(earlier), config.logDirs());
        return problem.isEmpty()
                ? Done.OK
                : Outcome.refused(ErrorCode.INVALID_REQUEST, CORDONED.key() + " " + problem.get() + ".");
    }

    static void checkFile(SettingValues values, List<Path> logDirs) {
        problemWith(values.get(CORDONED), List.of(), logDirs).ifPresent(problem -> {
            throw InvalidSettingException.of(CORDONED, problem);
        });
    }

    /** Whether a path, as a user wrote it, is that of this log directory. */
    public static boolean names(String text, Path directory) {
        try {
            return Path.of(text).toAbsolutePath().normalize().equals(directory);
        } catch (InvalidPathException e) {
            return false;
        }
    }

    private static Optional<String> problemWith(List<String> entries, List<String> earlier, List<Path> logDirs) {
        if (entries.contains(ALL)) {
            return entries.size() == 1 ? Optional.empty() : Optional.of("must have no other entry beside *");
        }
        return entries.stream()
                .filter(entry ->
                        !earlier.contains(entry) && logDirs.stream().noneMatch(directory -> names(entry, directory)))
                .findFirst()
                .map(entry -> "has " + Text.quote(entry) + ", which is not in log.dirs");
    }
}
