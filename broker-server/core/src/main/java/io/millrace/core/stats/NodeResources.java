package io.millrace.core.stats;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.common.Outcome;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.storage.io.DiskSpace;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A node's disk space and file descriptors.
 *
 * @param disks the file system of each log directory, and of a voter's metadata directory
 * @param maxDiskPercent how full the balancer may make them
 * @param openFiles null if the operating system does not report them
 */
public record NodeResources(
        Map<Path, Outcome<DiskSpace>> disks,
        int maxDiskPercent,
        @Nullable OpenFiles openFiles) {
    public record OpenFiles(long count, long limit) {}

    /** May block. */
    public static NodeResources measure(NodeConfig config, Function<Path, Outcome<DiskSpace>> spaceOf) {
        var disks = new LinkedHashMap<Path, Outcome<DiskSpace>>();
        if (config.isBroker()) {
            config.logDirs().forEach(directory -> disks.put(directory, spaceOf.apply(directory)));
        }
        if (config.isController()) {
            disks.computeIfAbsent(config.metadataLogDir(), spaceOf);
        }
        return new NodeResources(disks, BalancerSettings.of(config).maxDiskPercent(), countOpenFiles());
    }

    private static @Nullable OpenFiles countOpenFiles() {
        if (!(ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix)) {
            return null;
        }
        long limit = unix.getMaxFileDescriptorCount();
        try {
            return new OpenFiles(unix.getOpenFileDescriptorCount(), limit);
        } catch (InternalError noneLeft) {
            // Counting file descriptors needs a free one.
            return new OpenFiles(limit, limit);
        }
    }
}
