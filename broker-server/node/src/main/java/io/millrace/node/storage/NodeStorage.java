package io.millrace.node.storage;

import static java.util.Map.entry;

import io.millrace.common.Address;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.ratis.MetadataDirectory;
import io.millrace.metadata.ratis.QuorumRecovery;
import io.millrace.metadata.ratis.VoterStorage;
import io.millrace.node.startup.ConfiguredVoters;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.startup.ResourceStack;
import io.millrace.node.startup.StartupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A node's directories: formatting them, and checking and locking them before anything in them is opened. */
public final class NodeStorage implements AutoCloseable {
    private static final Pattern CLUSTER_ID = Pattern.compile("[A-Za-z0-9._=+/-]{1,255}");

    private final NodeConfig config;
    private final Map<Path, DirectoryIdentity> identities = new LinkedHashMap<>();
    private final Map<Path, String> unusable = new LinkedHashMap<>();
    private final ResourceStack locks = new ResourceStack();

    private NodeStorage(NodeConfig config) {
        this.config = config;
    }

    /** The log directories if it is a broker, and the metadata directory if it is a controller. */
    public static List<Path> directories(NodeConfig config) {
        var directories = new LinkedHashSet<>(config.isBroker() ? config.logDirs() : List.<Path>of());
        if (config.isController()) {
            directories.add(config.metadataLogDir());
        }
        return List.copyOf(directories);
    }

    /** The directories that are not formatted. One that cannot be read is not among them. */
    public static List<Path> blankDirectories(NodeConfig config) {
        return directories(config).stream()
                .filter(directory ->
                        !DirectoryIdentity.hasFailed(directory) && DirectoryIdentity.read(directory) == null)
                .toList();
    }

    /** Throws if a directory is formatted for another cluster or node. */
    public static void requireCluster(NodeConfig config, String clusterId) {
        for (Path directory : directories(config)) {
            DirectoryIdentity identity =
                    DirectoryIdentity.hasFailed(directory) ? null : DirectoryIdentity.read(directory);
            if (identity != null) {
                identity.requireOwner(directory, clusterId, config.nodeId());
            }
        }
    }

    /** Returns the directories that it formatted. Changes nothing if it refuses. */
    public static List<Path> format(NodeConfig config, FormatRequest request) {
        if (!CLUSTER_ID.matcher(request.clusterId()).matches()) {
            throw new StartupException(
                    "The cluster id must be one word of letters and digits, such as random-uuid prints");
        }
        Map<Integer, Address> voters = ConfiguredVoters.toStore(config, request);
        var blank = new ArrayList<Path>();
        for (Path directory : directories(config)) {
            if (request.ignoreFormatted() && DirectoryIdentity.hasFailed(directory)) {
                // Scripts format before every start, and the start decides whether the node can run without it.
                continue;
            }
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
                var bootstrapCredentials = new ArrayList<MetadataRecord>();
                request.bootstrapCredentials()
                        .forEach((user, credential) ->
                                bootstrapCredentials.add(new AccessRecord.CredentialChanged(user, credential)));
                VoterStorage.format(
                        config.metadataLogDir(), voters, founder, bootstrapCredentials, request.initialFeatures());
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

    /**
     * Repairs a stopped controller's metadata where that loses nothing, and reports each finding that it has repaired.
     */
    public static void repairMetadata(NodeConfig config, Consumer<String> report) {
        Path directory = config.metadataLogDir();
        DirectoryIdentity identity = controllerIdentity(config);
        try (var locks = new ResourceStack()) {
            locks.add(DirectoryLock.acquire(directory));
            MetadataDirectory.repair(directory, identity.clusterId(), config.nodeId(), report);
        } catch (IOException e) {
            throw new StartupException("Cannot repair the metadata", e);
        }
    }

    /** Reads a stopped voter's metadata. With {@code execute}, makes the node the only voter of a new quorum. */
    public static QuorumRecovery recoverQuorum(NodeConfig config, boolean execute) {
        String clusterId = controllerIdentity(config).clusterId();
        try (NodeStorage storage = lock(config);
                var stateFile = new QuorumStateFile(storage.usableDirectories())) {
            QuorumRecovery recovery = MetadataDirectory.recover(config.metadataLogDir(), clusterId, config.nodeId())
                    .prepareRecovery();
            if (execute) {
                Address own = ConfiguredVoters.configuredAddress(config);
                stateFile.replaceVoters(recovery.formerQuorumId(), Map.of(config.nodeId(), own));
                recovery.execute(own);
            }
            return recovery;
        } catch (IOException e) {
            throw new StartupException("Cannot recover the quorum", e);
        }
    }

    private static DirectoryIdentity controllerIdentity(NodeConfig config) {
        Path directory = config.metadataLogDir();
        DirectoryIdentity identity = config.isController() ? DirectoryIdentity.read(directory) : null;
        if (identity == null) {
            throw new StartupException(directory + " is not the formatted metadata directory of a controller");
        }
        identity.requireOwner(directory, identity.clusterId(), config.nodeId());
        return identity;
    }

    public static NodeStorage lock(NodeConfig config) {
        var storage = new NodeStorage(config);
        try {
            directories(config).forEach(storage::identify);
            storage.identities.forEach(
                    (directory, identity) -> identity.requireOwner(directory, storage.clusterId(), config.nodeId()));
            storage.usableDirectories().forEach(storage::lock);
            return storage;
        } catch (StartupException e) {
            storage.close();
            throw e;
        }
    }

    public String clusterId() {
        return identities.values().iterator().next().clusterId();
    }

    public Set<UUID> logDirectoryIds() {
        return identities.entrySet().stream()
                .filter(entry -> config.logDirs().contains(entry.getKey()))
                .map(entry -> entry.getValue().diskId())
                .collect(Collectors.toUnmodifiableSet());
    }

    public List<Path> usableDirectories() {
        return List.copyOf(identities.keySet());
    }

    /** The failed log directories that the node runs without, and why. */
    public Map<Path, String> unusableDirectories() {
        return Map.copyOf(unusable);
    }

    @Override
    public void close() {
        locks.close();
    }

    /** A directory that is merely absent stops the start: its name may be misspelt, or its disk not yet mounted. */
    private void identify(Path directory) {
        if (DirectoryIdentity.hasFailed(directory) && canRunWithout(directory)) {
            unusable.put(directory, "it cannot be read");
            return;
        }
        DirectoryIdentity identity = DirectoryIdentity.read(directory);
        if (identity == null || (holdsMetadata(directory) && !VoterStorage.isFormatted(directory))) {
            throw new StartupException(directory + " is not formatted; run kafka-storage.sh format"
                    + (identity == null && identities.isEmpty() ? "" : " --ignore-formatted"));
        }
        identities.put(directory, identity);
    }

    private void lock(Path directory) {
        try {
            locks.add(DirectoryLock.acquire(directory));
        } catch (IOException e) {
            if (!canRunWithout(directory)) {
                throw new StartupException("Cannot lock a log directory", e);
            }
            identities.remove(directory);
            unusable.put(directory, "it cannot be locked: " + e);
        }
    }

    private boolean canRunWithout(Path directory) {
        return !holdsMetadata(directory)
                && unusable.size() + 1 < config.logDirs().size();
    }

    private boolean holdsMetadata(Path directory) {
        return config.isController() && directory.equals(config.metadataLogDir());
    }
}
