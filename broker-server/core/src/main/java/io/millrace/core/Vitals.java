package io.millrace.core;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.Outcome;
import io.millrace.storage.DiskSpace;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the machine under a node has left.
 *
 * @param disks the file system of each log directory, and of a voter's metadata
 * @param maxDiskPercent how full the balancer may make them
 * @param openFiles null where the operating system does not tell
 */
public record Vitals(
        Map<Path, Outcome<DiskSpace>> disks,
        int maxDiskPercent,
        @Nullable OpenFiles openFiles) {
    public record OpenFiles(long count, long limit) {}

    /** May block. */
    public static Vitals measure(NodeConfig config, Function<Path, Outcome<DiskSpace>> spaceOf) {
        var disks = new LinkedHashMap<Path, Outcome<DiskSpace>>();
        if (config.isBroker()) {
            config.logDirs().forEach(directory -> disks.put(directory, spaceOf.apply(directory)));
        }
        if (config.isController()) {
            disks.computeIfAbsent(config.metadataLogDir(), spaceOf);
        }
        return new Vitals(disks, BalancerSettings.of(config).maxDiskPercent(), countOpenFiles());
    }

    private static @Nullable OpenFiles countOpenFiles() {
        if (!(ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix)) {
            return null;
        }
        long limit = unix.getMaxFileDescriptorCount();
        try {
            return new OpenFiles(unix.getOpenFileDescriptorCount(), limit);
        } catch (InternalError noneLeft) {
            // Counting them takes one.
            return new OpenFiles(limit, limit);
        }
    }
}
