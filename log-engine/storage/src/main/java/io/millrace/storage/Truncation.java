package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** One truncation of a log: first all that can fail without harm, then {@link #apply}. */
final class Truncation {
    private final Resources resources;
    private final PartitionFolder folder;
    private final Segments segments;
    private final Segment cut;
    private final SegmentIndex keptIndex;
    private boolean replacesFile;

    Truncation(Resources resources, PartitionFolder folder, Segments segments, long offset) throws IOException {
        this.resources = resources;
        this.folder = folder;
        this.segments = segments;
        this.cut = segments.holding(offset);
        this.keptIndex = cut.indexBefore(offset);
    }

    /** Lower than the offset asked for if that lies inside a batch. */
    long endOffset() {
        return keptIndex.end().offset();
    }

    /** Bytes under a lease must not change, so their file is left to its readers and a copy carries on. */
    void copyIfLeased() throws IOException {
        int keptBytes = keptIndex.end().position();
        replacesFile = cut.file().mayBeLeasedBeyond(keptBytes);
        if (replacesFile) {
            try (SegmentFile.Use use = cut.file().use()) {
                DiskChores.copy(folder.disk(), use.file(), 0, keptBytes, folder.replacement());
            }
        }
    }

    /** Works from the end backwards, so that a crash leaves a prefix of the old log. */
    void apply() throws IOException {
        List<Segment> affected = segments.from(cut.baseOffset());
        boolean removedAny = folder.removeSideFiles(cut.baseOffset(), endOffset());
        for (int at = affected.size() - 1; at > 0; at--) {
            affected.get(at).retire();
            folder.disk().delete(affected.get(at).file().path());
            removedAny = true;
        }
        if (removedAny) {
            folder.sync();
        }
        segments.endWith(replacesFile ? swapInCopy() : cutInPlace());
    }

    private Segment swapInCopy() throws IOException {
        Path path = cut.file().path();
        cut.retire();
        folder.disk().move(folder.replacement(), path);
        folder.sync();
        return new Segment(resources, folder, cut.baseOffset(), new SegmentFile(resources, path), keptIndex);
    }

    private Segment cutInPlace() throws IOException {
        cut.outdate();
        var kept = new Segment(resources, folder, cut.baseOffset(), cut.file(), keptIndex);
        kept.trim();
        kept.file().sync();
        return kept;
    }
}
