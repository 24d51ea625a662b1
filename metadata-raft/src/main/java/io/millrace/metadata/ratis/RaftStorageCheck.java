package io.millrace.metadata.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.ratis.DamagedFileException.Repair;
import io.millrace.metadata.ratis.internal.RatisFiles;
import io.millrace.metadata.ratis.internal.RatisFiles.Snapshot;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Checks one quorum's log, snapshots, vote and voters while Ratis does not have them open. Ratis would ignore a
 * snapshot or a configuration file that it cannot read, and start without it.
 */
final class RaftStorageCheck {
    private final RatisFiles files;
    private final int nodeId;
    private final @Nullable Snapshot snapshot;
    private final RaftLogRecovery log;
    private Map<Integer, Address> voters = Map.of();

    private RaftStorageCheck(RatisFiles files, int nodeId, @Nullable Snapshot snapshot) throws IOException {
        this.files = files;
        this.nodeId = nodeId;
        this.snapshot = snapshot;
        this.log = RaftLogRecovery.run(files, snapshot == null ? -1 : snapshot.index());
    }

    /** Throws {@link DamagedFileException} for the first corruption that it finds. */
    static RaftStorageCheck recover(RatisFiles files, int nodeId) throws IOException {
        files.undoInterruptedInstall();
        List<Snapshot> snapshots = files.snapshots();
        for (Snapshot each : snapshots) {
            if (!hasRightDigest(each)) {
                restoreDigest(files, each, snapshots);
            }
        }
        var stored = new RaftStorageCheck(files, nodeId, snapshots.isEmpty() ? null : snapshots.get(0));
        stored.readVoters();
        stored.checkVote();
        return stored;
    }

    RatisFiles files() {
        return files;
    }

    /** In a joint configuration, both the old and the new voters. They may be uncommitted. */
    Map<Integer, Address> voters() {
        return voters;
    }

    boolean isOnlyVoter() {
        return voters.size() == 1 && voters.containsKey(nodeId);
    }

    /** An upper bound on the image version at which any change in this log was decided. */
    long lastVersion() throws IOException {
        LogEntryProto change = log.lastChange();
        if (change != null && (snapshot == null || change.getIndex() > snapshot.index())) {
            return ImageStateMachine.changeIn(change).baseVersion() + 1;
        }
        return snapshot == null ? 0 : versionOf(snapshot);
    }

    private static boolean hasRightDigest(Snapshot snapshot) throws IOException {
        MD5Hash actual = MD5FileUtil.computeMd5ForFile(snapshot.file().toFile());
        try {
            return actual.equals(
                    MD5FileUtil.readStoredMd5ForFile(snapshot.file().toFile()));
        } catch (IOException | IllegalArgumentException unreadable) {
            return false;
        }
    }

    /** A snapshot has a checksum of its own, which tells whether the snapshot or its MD5 file is corrupt. */
    private static void restoreDigest(RatisFiles files, Snapshot snapshot, List<Snapshot> all) throws IOException {
        try {
            versionOf(snapshot);
        } catch (UncheckedIOException e) {
            Repair delete = () -> {
                files.delete(snapshot.file());
                files.delete(snapshot.digest());
            };
            throw new DamagedFileException(
                    snapshot.file(),
                    String.valueOf(e.getMessage()),
                    canDoWithout(files, snapshot, all) ? delete : null);
        }
        Repair write = () -> ImageStateMachine.saveDigest(snapshot.file().toFile());
        if (Files.exists(snapshot.digest())) {
            throw new DamagedFileException(snapshot.digest(), "it is not the digest of its snapshot", write);
        }
        write.run(); // A crash came between writing the snapshot and its digest.
    }

    /** Whether the other snapshots and the log have all that this snapshot does. */
    private static boolean canDoWithout(RatisFiles files, Snapshot damaged, List<Snapshot> all) throws IOException {
        long otherIndex = -1;
        for (Snapshot other : all) {
            if (hasRightDigest(other)) {
                otherIndex = Math.max(otherIndex, other.index());
            }
        }
        try {
            return otherIndex > damaged.index()
                    || RaftLogRecovery.run(files, otherIndex).lastIndex() >= damaged.index();
        } catch (DamagedFileException alsoInTheLog) {
            return false;
        }
    }

    private static long versionOf(Snapshot snapshot) throws IOException {
        return MetadataCodec.decode(ByteString.copyFrom(Files.readAllBytes(snapshot.file())))
                .baseVersion();
    }

    private void readVoters() throws IOException {
        Path file = files.votersFile();
        LogEntryProto logged = log.lastVoters();
        if (logged != null) {
            voters = votersIn(logged);
        }
        if (!Files.exists(file) && (logged != null || snapshot == null)) {
            return;
        }
        byte[] bytes = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
        LogEntryProto applied;
        try {
            applied = LogEntryProto.parseFrom(bytes);
            Map<Integer, Address> named = votersIn(applied);
            if (logged == null || logged.getIndex() < applied.getIndex()) {
                voters = named;
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new DamagedFileException(
                    file,
                    "it does not name the voters",
                    logged != null && logged.getIndex() <= log.commitIndex()
                            ? () -> files.write(file, logged.toByteArray())
                            : null);
        }
        // A follower may have this entry from a leader's snapshot, but a sole voter had flushed it to its log.
        if (isOnlyVoter() && applied.getIndex() > Math.max(log.lastIndex(), snapshot == null ? -1 : snapshot.index())) {
            throw new DamagedFileException(
                    files.current(),
                    "its log ends before entry " + applied.getIndex() + ", which " + file.getFileName()
                            + " shows as committed",
                    null);
        }
    }

    private static Map<Integer, Address> votersIn(LogEntryProto entry) {
        var voters = new TreeMap<Integer, Address>();
        List<RaftPeerProto> peers = entry.getConfigurationEntry().getPeersList();
        if (peers.isEmpty()) {
            throw new IllegalArgumentException("Entry " + entry.getIndex() + " names no voters");
        }
        Stream.concat(entry.getConfigurationEntry().getOldPeersList().stream(), peers.stream())
                .forEach(peer ->
                        voters.put(Integer.valueOf(peer.getId().toStringUtf8()), Address.parse(peer.getAddress())));
        return voters;
    }

    /** A voter that lost its vote could elect two leaders in one term, so only a sole voter's file is repairable. */
    private void checkVote() throws IOException {
        long lastTerm = Math.max(log.lastTerm(), snapshot == null ? 0 : snapshot.term());
        Path file = files.voteFile();
        boolean isValid = Files.exists(file) ? termIn(Files.readAllBytes(file)) >= lastTerm : lastTerm == 0;
        if (!isValid) {
            byte[] vote = ("term=" + lastTerm + "\nvotedFor=" + nodeId + "\n").getBytes(UTF_8);
            throw new DamagedFileException(
                    file,
                    "it has no vote for term " + lastTerm + " or later",
                    isOnlyVoter() ? () -> files.write(file, vote) : null);
        }
    }

    private static long termIn(byte[] voteFile) throws IOException {
        var vote = new Properties();
        try {
            vote.load(new ByteArrayInputStream(voteFile));
            return vote.getProperty("votedFor", "-").matches("\\d*")
                    ? Long.parseLong(vote.getProperty("term", ""))
                    : -1;
        } catch (IllegalArgumentException unreadable) {
            return -1;
        }
    }
}
