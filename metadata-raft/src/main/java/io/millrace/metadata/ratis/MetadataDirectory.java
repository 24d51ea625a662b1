package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import io.millrace.metadata.ratis.DamagedFileException.Repair;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import io.millrace.metadata.ratis.internal.RaftSegmentBytes;
import io.millrace.metadata.ratis.internal.RatisFiles;
import io.millrace.metadata.ratis.internal.RatisFiles.RaftSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.jspecify.annotations.Nullable;

/** Checks and repairs {@code __cluster_metadata} before Ratis opens it. The caller holds the directory's lock. */
public final class MetadataDirectory {
    private static final Pattern QUORUM_ID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final VoterStorage storage;
    private final int nodeId;
    private final @Nullable RaftStorageCheck log;

    private MetadataDirectory(VoterStorage storage, int nodeId, @Nullable RaftStorageCheck log) {
        this.storage = storage;
        this.nodeId = nodeId;
        this.log = log;
    }

    /** Recovers from a crash. For corruption, the exception names the file and the remedy. */
    public static MetadataDirectory recover(Path logDirectory, String clusterId, int nodeId) throws IOException {
        Path directory = VoterStorage.directoryIn(logDirectory);
        List<Path> logs = RatisFiles.list(directory, QUORUM_ID, (file, name) -> file, Path::compareTo);
        VoterStorage storage;
        try {
            storage = VoterStorage.open(logDirectory);
        } catch (DamagedFileException e) {
            throw voterFileDamage(directory, logs, nodeId, "it cannot be read");
        }
        UUID quorumId = storage.quorumId(clusterId);
        if (QuorumRecovery.complete(directory, quorumId, logs)) {
            return recover(logDirectory, clusterId, nodeId);
        }
        Path own = directory.resolve(String.valueOf(quorumId));
        if (!logs.isEmpty() && !logs.contains(own) && storage.stage() == Stage.MEMBER) {
            throw voterFileDamage(directory, logs, nodeId, "its quorum.id is not that of the log beside it");
        }
        RaftStorageCheck log = logs.contains(own) ? RaftStorageCheck.recover(new RatisFiles(own), nodeId) : null;
        try {
            storage.bootstrapCredentials();
            storage.initialFeatures();
        } catch (DamagedFileException e) {
            // The bootstrap credentials and the initial features are used only in a cluster's first change.
            boolean isSpent = log != null && log.lastVersion() > 1;
            throw new DamagedFileException(
                    e.file(), "it cannot be read", isSpent ? () -> Files.delete(e.file()) : null);
        }
        return new MetadataDirectory(storage, nodeId, log);
    }

    /** Makes each repair that loses nothing, and reports it. Throws for corruption that has no such repair. */
    public static void repair(Path logDirectory, String clusterId, int nodeId, Consumer<String> report)
            throws IOException {
        String repaired = "";
        while (true) {
            try {
                recover(logDirectory, clusterId, nodeId);
                return;
            } catch (DamagedFileException damage) {
                Repair repair = damage.repair();
                if (repair == null || damage.finding().equals(repaired)) {
                    throw new IOException(
                            repair == null ? damage.getMessage() : repaired + ", also after its repair", damage);
                }
                keepCopy(damage.file(), VoterStorage.directoryIn(logDirectory));
                repair.run();
                repaired = damage.finding();
                report.accept(repaired);
            }
        }
    }

    public VoterStorage storage() {
        return storage;
    }

    /** The voters according to the local log; empty without a log. */
    public Map<Integer, Address> loggedVoters() {
        return log == null ? Map.of() : log.voters();
    }

    /** Whether this node has a complete log, and that log names it as a voter. */
    public boolean isVoter() {
        return loggedVoters().containsKey(nodeId)
                && (storage.stage() == Stage.MEMBER || storage.stage() == Stage.FOUNDING);
    }

    /** Reads the whole log, and changes nothing yet. */
    public QuorumRecovery prepareRecovery() throws IOException {
        if (log == null || storage.stage() == Stage.FORKED) {
            throw new IOException(storage.directory() + " holds no log of the cluster's quorum");
        }
        return new QuorumRecovery(storage, log, nodeId);
    }

    /** Records that the brokers in the log registered with a quorum at other addresses. */
    public void recordAddressChange() throws IOException {
        if (log != null) {
            storage.recordAddressChange(log.lastVersion());
        }
    }

    /**
     * Rewrites every Raft configuration entry to name these voters, so that neither this node nor one that copies its
     * log connects to a former address. Indexes and terms stay, so the logs of voters that are all rewritten still
     * match. Idempotent.
     */
    public void replaceVoters(Map<Integer, Address> voters) throws IOException {
        if (log == null) {
            return;
        }
        recordAddressChange();
        RatisFiles files = log.files();
        if (!isVoter() || !voters.containsKey(nodeId)) {
            // No vote depends on this log, and the leader sends a new one when it adds the node.
            storage.forgetVoters(storage.stage() == Stage.MEMBER ? Stage.STANDBY : storage.stage());
            RatisFiles.move(files.root(), files.root().resolveSibling("before-move-" + UUID.randomUUID()));
            return;
        }
        RaftConfigurationProto named = RaftPeers.configuration(voters);
        storage.forgetVoters(storage.stage());
        for (RaftSegment segment : files.segments()) {
            List<LogEntryProto> entries = new RaftSegmentBytes(Files.readAllBytes(segment.file()))
                    .leadingEntries(segment.firstIndex(), segment.lastIndex()).stream()
                            .map(entry -> withVoters(entry.proto(), named))
                            .toList();
            files.write(segment.file(), RaftSegmentBytes.encode(entries));
        }
        if (Files.exists(files.votersFile())) {
            var applied = LogEntryProto.parseFrom(Files.readAllBytes(files.votersFile()));
            files.write(files.votersFile(), withVoters(applied, named).toByteArray());
        }
    }

    private static LogEntryProto withVoters(LogEntryProto entry, RaftConfigurationProto voters) {
        return entry.hasConfigurationEntry()
                ? entry.toBuilder().setConfigurationEntry(voters).build()
                : entry;
    }

    /** Only a sole voter's stage follows from its log: any other voter may still be catching up. */
    private static DamagedFileException voterFileDamage(Path directory, List<Path> logs, int nodeId, String reason)
            throws IOException {
        boolean isOnlyVoter = logs.size() == 1
                && RaftStorageCheck.recover(new RatisFiles(logs.get(0)), nodeId).isOnlyVoter();
        return new DamagedFileException(
                VoterStorage.fileIn(directory),
                reason,
                isOnlyVoter
                        ? () -> VoterStorage.rewriteAsOnlyVoter(
                                directory,
                                UUID.fromString(logs.get(0).getFileName().toString()))
                        : null);
    }

    private static void keepCopy(Path file, Path directory) throws IOException {
        if (Files.exists(file)) {
            Files.copy(file, directory.resolve(file.getFileName() + ".damaged"), StandardCopyOption.REPLACE_EXISTING);
        }
    }
}
