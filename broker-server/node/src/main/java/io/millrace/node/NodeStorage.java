package io.millrace.node;

import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.Address;
import io.millrace.metadata.Uuids;
import io.millrace.metadata.ratis.VoterStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A node's directories: formatting them, and checking and locking them before anything in them is opened. */
public final class NodeStorage implements AutoCloseable {
    private static final Pattern CLUSTER_ID = Pattern.compile("[A-Za-z0-9._=+/-]{1,255}");

    private final String clusterId;
    private final Set<UUID> logDirectoryIds;
    private final Resources locks;

    private NodeStorage(String clusterId, Set<UUID> logDirectoryIds, Resources locks) {
        this.clusterId = clusterId;
        this.logDirectoryIds = logDirectoryIds;
        this.locks = locks;
    }

    /** The log directories if it is a broker, and the metadata directory if it is a controller. */
    public static List<Path> directories(NodeConfig config) {
        var directories = new LinkedHashSet<>(config.isBroker() ? config.logDirs() : List.<Path>of());
        if (config.isController()) {
            directories.add(config.metadataLogDir());
        }
        return List.copyOf(directories);
    }

    /** Returns the directories that it formatted. Changes nothing if it refuses. */
    public static List<Path> format(NodeConfig config, FormatRequest request) {
        if (!CLUSTER_ID.matcher(request.clusterId()).matches()) {
            throw new StartupException(
                    "The cluster id must be one word of letters and digits, such as random-uuid prints");
        }
        Map<Integer, Address> voters = Voters.toStore(config, request);
        var blank = new ArrayList<Path>();
        for (Path directory : directories(config)) {
            DirectoryIdentity identity = DirectoryIdentity.read(directory);
            if (identity == null) {
                blank.add(directory);
            } else if (request.ignoreFormatted()) {
                identity.requireOwner(directory, request.clusterId(), config.nodeId());
            } else {
                throw new StartupException("Log directory " + directory
                        + " is already formatted; --ignore-formatted formats only the others");
            }
        }
        try {
            var formatted = new LinkedHashSet<>(blank);
            if (config.isController() && !VoterStorage.isFormatted(config.metadataLogDir())) {
                boolean founder = !voters.isEmpty() || !config.quorumVoters().isEmpty();
                VoterStorage.format(config.metadataLogDir(), voters, founder);
                formatted.add(config.metadataLogDir());
            }
            for (Path directory : blank) {
                Files.createDirectories(directory);
                UUID diskId = Uuids.random();
                UUID chosen = directory.equals(config.metadataLogDir()) ? request.directoryId() : null;
                new DirectoryIdentity(request.clusterId(), config.nodeId(), chosen == null ? diskId : chosen, diskId)
                        .write(directory);
            }
            return List.copyOf(formatted);
        } catch (IOException e) {
            throw new StartupException("Cannot format", e);
        }
    }

    static NodeStorage lock(NodeConfig config) {
        var identities = new LinkedHashMap<Path, DirectoryIdentity>();
        for (Path directory : directories(config)) {
            DirectoryIdentity identity = DirectoryIdentity.read(directory);
            boolean lacksVoter = config.isController()
                    && directory.equals(config.metadataLogDir())
                    && !VoterStorage.isFormatted(directory);
            if (identity == null || lacksVoter) {
                throw new StartupException(directory + " is not formatted; run kafka-storage.sh format"
                        + (identity == null && identities.isEmpty() ? "" : " --ignore-formatted"));
            }
            identities.put(directory, identity);
        }
        String clusterId = identities.values().iterator().next().clusterId();
        identities.forEach((directory, identity) -> identity.requireOwner(directory, clusterId, config.nodeId()));
        Set<UUID> logDirectoryIds = identities.entrySet().stream()
                .filter(entry -> config.logDirs().contains(entry.getKey()))
                .map(entry -> entry.getValue().diskId())
                .collect(Collectors.toUnmodifiableSet());
        return new NodeStorage(clusterId, logDirectoryIds, lockAll(identities.keySet()));
    }

    String clusterId() {
        return clusterId;
    }

    Set<UUID> logDirectoryIds() {
        return logDirectoryIds;
    }

    @Override
    public void close() {
        locks.close();
    }

    private static Resources lockAll(Collection<Path> directories) {
        var locks = new Resources();
        try {
            for (Path directory : directories) {
                locks.add(DirectoryLock.acquire(directory));
            }
            return locks;
        } catch (IOException e) {
            locks.close();
            throw new StartupException("Cannot lock a log directory", e);
        } catch (StartupException e) {
            locks.close();
            throw e;
        }
    }
}
