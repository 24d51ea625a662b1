package io.millrace.core;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.storage.Disk;
import io.millrace.storage.DiskSpace;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the machine under a broker has left.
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
    static Vitals measure(NodeConfig config, Disk disk) {
        var disks = new LinkedHashMap<Path, Outcome<DiskSpace>>();
        config.logDirs().forEach(directory -> disks.put(directory, spaceOf(directory, disk)));
        if (config.isController()) {
            disks.computeIfAbsent(config.metadataLogDir(), directory -> spaceOf(directory, disk));
        }
        return new Vitals(disks, BalancerSettings.of(config).maxDiskPercent(), countOpenFiles());
    }

    static Outcome<DiskSpace> spaceOf(Path directory, Disk disk) {
        try {
            return Outcome.ok(disk.space(directory));
        } catch (IOException e) {
            return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, e.getMessage() + ".");
        }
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
