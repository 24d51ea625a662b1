package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.millrace.common.DurableFiles;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.ratis.internal.RatisFiles;
import io.millrace.metadata.ratis.internal.SyncedVoteFile;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.MD5FileUtil;
import org.apache.ratis.util.function.CheckedRunnable;
import org.jspecify.annotations.Nullable;

/** Applies committed entries to the image, and saves and loads snapshots of it. */
final class ImageStateMachine extends BaseStateMachine {
    static final Message APPLIED = Message.valueOf("applied");

    private final SimpleStateMachineStorage storage = new SimpleStateMachineStorage();
    private final MetadataLog.Listener listener;
    private final Runnable onLeaderReady;
    private final Runnable onClosed;
    private final Consumer<Throwable> onFatal;
    private volatile @Nullable RatisFiles files;
    private volatile ClusterImage image = ClusterImage.EMPTY;

    ImageStateMachine(
            MetadataLog.Listener listener, Runnable onLeaderReady, Runnable onClosed, Consumer<Throwable> onFatal) {
        this.listener = listener;
        this.onLeaderReady = onLeaderReady;
        this.onClosed = onClosed;
        this.onFatal = onFatal;
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId groupId, RaftStorage raftStorage) throws IOException {
        super.initialize(server, groupId, raftStorage);
        var own = new RatisFiles(raftStorage.getStorageDir().getRoot().toPath());
        files = own;
        SyncedVoteFile.install(raftStorage);
        // Ratis fsyncs no directory, and may just have created these.
        for (Path directory :
                List.of(own.current(), own.root(), requireNonNull(own.root().getParent()))) {
            DurableFiles.sync(directory);
        }
        storage.init(raftStorage);
        reinitialize();
    }

    @Override
    public StateMachineStorage getStateMachineStorage() {
        return storage;
    }

    /** Called with each flush of the log, whose entries may be in a segment that was just made or renamed. */
    @Override
    public CompletableFuture<Void> flush(long logIndex) {
        return sync(() -> DurableFiles.sync(files().current()));
    }

    /** Ratis has just renamed {@code raft-meta.conf} into place. */
    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto voters) {
        sync(() -> DurableFiles.sync(files().current()));
    }

    /**
     * Ratis installs a leader's snapshot only into a state machine that is paused. It then renames the received files
     * into place, and deletes the old ones, without an fsync. So the received files are fsynced here.
     */
    @Override
    public void pause() {
        sync(() -> {
            Path received = files().receivedDirectory();
            try (Stream<Path> paths = Files.exists(received) ? Files.walk(received) : Stream.empty()) {
                for (Path path : paths.toList()) {
                    DurableFiles.sync(path);
                }
            }
        });
        if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
            getLifeCycle().transition(LifeCycle.State.PAUSED);
        }
    }

    @Override
    public void reinitialize() throws IOException {
        getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        try {
            ByteString bytes = bytesIn(entry);
            MetadataChange change = MetadataCodec.decode(bytes);
            boolean current = image.accepts(change);
            if (current) {
                image = image.apply(change);
                listener.onChange(image, change, bytes);
            } else if (change.baseVersion() > image.version()) {
                throw new IllegalStateException("The metadata log lacks entries before index " + entry.getIndex());
            }
            updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
            return CompletableFuture.completedFuture(current ? APPLIED : Message.EMPTY);
        } catch (RuntimeException e) {
            // Ratis would continue with the next entry, on an image that lacks this one.
            onFatal.accept(e);
            throw e;
        }
    }

    @Override
    public long takeSnapshot() throws IOException {
        TermIndex last = getLastAppliedTermIndex();
        var file = storage.getSnapshotFile(last.getTerm(), last.getIndex());
        DurableFiles.write(file.toPath(), MetadataCodec.encodeSnapshot(image).toByteArray());
        MD5Hash digest = saveDigest(file);
        storage.updateLatestSnapshot(new SingleFileSnapshotInfo(new FileInfo(file.toPath(), digest), last));
        return last.getIndex();
    }

    @Override
    public void notifyLeaderReady() {
        onLeaderReady.run();
    }

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        listener.onLeadershipLost();
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        onFatal.accept(new IOException("The metadata log cannot be written: " + cause.getMessage(), cause));
    }

    @Override
    public void close() {
        onClosed.run();
    }

    /** Fsyncs the digest: Ratis ignores a snapshot without one, and is about to purge the log behind it. */
    static MD5Hash saveDigest(File snapshot) throws IOException {
        MD5Hash digest = MD5FileUtil.computeAndSaveMd5ForFile(snapshot);
        DurableFiles.sync(MD5FileUtil.getDigestFileForFile(snapshot).toPath());
        DurableFiles.sync(snapshot.getParentFile().toPath());
        return digest;
    }

    static MetadataChange changeIn(LogEntryProto entry) {
        return MetadataCodec.decode(bytesIn(entry));
    }

    private static ByteString bytesIn(LogEntryProto entry) {
        return ByteString.copyFrom(entry.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer());
    }

    private RatisFiles files() {
        return requireNonNull(files);
    }

    private CompletableFuture<Void> sync(CheckedRunnable<IOException> syncs) {
        try {
            syncs.run();
            return CompletableFuture.completedFuture(null);
        } catch (IOException e) {
            notifyLogFailed(e, null);
            return CompletableFuture.failedFuture(e);
        }
    }

    private void loadSnapshot() throws IOException {
        SingleFileSnapshotInfo snapshot = storage.loadLatestSnapshot();
        if (snapshot == null) {
            return;
        }
        Path file = snapshot.getFile().getPath();
        // Ratis may just have renamed the directory of a snapshot that it received.
        DurableFiles.sync(files().root());
        try {
            image = MetadataCodec.decodeSnapshot(ByteString.copyFrom(Files.readAllBytes(file)));
        } catch (UncheckedIOException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
        setLastAppliedTermIndex(snapshot.getTermIndex());
        listener.onSnapshot(image);
    }
}
