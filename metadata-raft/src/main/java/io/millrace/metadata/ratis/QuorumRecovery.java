package io.millrace.metadata.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import io.millrace.metadata.controller.QuorumRecoveryDecisions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.ratis.internal.RaftSegmentBytes;
import io.millrace.metadata.ratis.internal.RatisFiles;
import io.millrace.metadata.ratis.internal.RatisFiles.RaftSegment;
import io.millrace.metadata.ratis.internal.RatisFiles.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;

/**
 * Founds a quorum from one stopped voter's log. The quorum gets a new id, so a former voter that comes back can neither
 * vote in it nor overwrite its log.
 */
public final class QuorumRecovery {
    private static final String PREPARED_PREFIX = "recovered-";
    private static final String FORMER_PREFIX = "before-recovery-";

    private final VoterStorage storage;
    private final RaftStorageCheck log;
    private final int nodeId;
    private ClusterImage image = ClusterImage.EMPTY;
    private long lastTerm;
    private long lastIndex = -1;
    private Instant lastWrite = Instant.EPOCH;

    /** Applies uncommitted entries too, since the lost voters may have committed them. */
    QuorumRecovery(VoterStorage storage, RaftStorageCheck log, int nodeId) throws IOException {
        this.storage = storage;
        this.log = log;
        this.nodeId = nodeId;
        List<Snapshot> snapshots = log.files().snapshots();
        if (!snapshots.isEmpty()) {
            Snapshot newest = snapshots.get(0);
            image = MetadataCodec.decodeSnapshot(ByteString.copyFrom(read(newest.file())));
            lastTerm = newest.term();
            lastIndex = newest.index();
        }
        for (RaftSegment segment : log.files().segments()) {
            new RaftSegmentBytes(read(segment.file()))
                    .leadingEntries(segment.firstIndex(), segment.lastIndex())
                    .forEach(entry -> apply(entry.proto()));
        }
        if (image.version() == 0) {
            throw new IOException(storage.directory() + " holds no metadata");
        }
    }

    /** The metadata as this voter last knew it. */
    public ClusterImage image() {
        return image;
    }

    public UUID formerQuorumId() {
        return UUID.fromString(String.valueOf(log.files().root().getFileName()));
    }

    public Map<Integer, Address> formerVoters() {
        return log.voters();
    }

    /** Of several survivors, the one with the highest term, and then the highest index, has the most metadata. */
    public long lastTerm() {
        return lastTerm;
    }

    public long lastIndex() {
        return lastIndex;
    }

    /** When the log's files were last modified. */
    public Instant lastWrite() {
        return lastWrite;
    }

    /**
     * Makes this node the only voter. Until {@code voter.properties} names the new quorum a crash changes nothing, and
     * after that {@link #complete} does the rest.
     */
    public void execute(Address own) throws IOException {
        UUID quorumId = Uuids.random();
        ClusterImage recovered = QuorumRecoveryDecisions.distrust(image);
        // Clients and brokers see the term as the controller epoch.
        long term = lastTerm + QuorumRecoveryDecisions.EPOCH_MARGIN;
        long index = lastIndex + 1;
        var files = new RatisFiles(storage.directory().resolve(PREPARED_PREFIX + quorumId));
        Path snapshot = files.snapshotFile(term, index);
        Files.createDirectories(files.current());
        Files.createDirectories(files.snapshotDirectory());
        files.write(snapshot, MetadataCodec.encodeSnapshot(recovered).toByteArray());
        ImageStateMachine.saveDigest(snapshot.toFile());
        files.write(files.voteFile(), ("term=" + term + "\nvotedFor=" + nodeId + "\n").getBytes(UTF_8));
        files.write(
                files.votersFile(),
                LogEntryProto.newBuilder()
                        .setTerm(term)
                        .setIndex(index)
                        .setConfigurationEntry(RaftPeers.configuration(Map.of(nodeId, own)))
                        .build()
                        .toByteArray());
        DurableFiles.sync(files.root());
        DurableFiles.sync(storage.directory());
        storage.recordRecovery(quorumId, recovered.version());
        complete(storage.directory(), quorumId, List.of(log.files().root()));
    }

    /** Puts the log that was prepared for this quorum, if there is one, in the place of the former logs. */
    static boolean complete(Path directory, @Nullable UUID quorumId, List<Path> formerLogs) throws IOException {
        Path prepared = directory.resolve(PREPARED_PREFIX + quorumId);
        if (!Files.exists(prepared)) {
            return false;
        }
        for (Path former : formerLogs) {
            RatisFiles.move(former, directory.resolve(FORMER_PREFIX + former.getFileName()));
        }
        RatisFiles.move(prepared, directory.resolve(String.valueOf(quorumId)));
        return true;
    }

    private byte[] read(Path file) throws IOException {
        lastWrite = Collections.max(
                List.of(lastWrite, Files.getLastModifiedTime(file).toInstant()));
        return Files.readAllBytes(file);
    }

    private void apply(LogEntryProto entry) {
        if (entry.getIndex() <= lastIndex) {
            return;
        }
        lastTerm = entry.getTerm();
        lastIndex = entry.getIndex();
        if (entry.hasStateMachineLogEntry()) {
            MetadataChange change = ImageStateMachine.changeIn(entry);
            image = image.accepts(change) ? image.apply(change) : image;
        }
    }
}
