package io.millrace.metadata.ratis.internal;

import io.millrace.common.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.server.storage.RaftStorageMetadataFile;

/** Fsyncs the directory after each vote. Ratis only renames its vote file, so a power loss could undo a vote. */
public record SyncedVoteFile(RaftStorageMetadataFile file, Path directory) implements RaftStorageMetadataFile {
    /** Call it before the first vote. */
    @SuppressWarnings("unchecked") // Ratis reads the reference only as the interface.
    public static void install(RaftStorage storage) {
        var reference = (AtomicReference<RaftStorageMetadataFile>)
                RatisMember.VOTE_FILE.get(RatisMember.VOTE_FILE_HOLDER.get(storage));
        reference.set(new SyncedVoteFile(
                storage.getMetadataFile(),
                storage.getStorageDir().getCurrentDir().toPath()));
    }

    @Override
    public RaftStorageMetadata getMetadata() throws IOException {
        return file.getMetadata();
    }

    @Override
    public void persist(RaftStorageMetadata vote) throws IOException {
        file.persist(vote);
        DurableFiles.sync(directory);
    }
}
