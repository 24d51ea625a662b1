package io.millrace.core.logdirs;

import io.millrace.common.Outcome;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.List;

/** One log directory: its disk space, unless that cannot be read, and its replicas in order of name. */
public record DirectoryUsage(Path path, Outcome<DiskSpace> space, List<ReplicaUsage> replicas) {}
