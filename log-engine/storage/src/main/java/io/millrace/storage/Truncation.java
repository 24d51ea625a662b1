package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One truncation of a log: first all that can fail without harm, then {@link #apply}. */
final class Truncation {
    private final Resources resources;
    private final PartitionFolder folder;
    private final Segments segments;
    private final Segment cut;
    private final SegmentIndex keptIndex;
    private final boolean setsAside;
    private final List<Path> spares = new ArrayList<>();
    private List<DamagedRange> keptDamage = List.of();
    private boolean replacesFile;

    private Truncation(
            Resources resources, PartitionFolder folder, Segments segments, SegmentIndex keptIndex, boolean setsAside) {
        this.resources = resources;
        this.folder = folder;
        this.segments = segments;
        this.cut = segments.holding(keptIndex.end().offset());
        this.keptIndex = keptIndex;
        this.setsAside = setsAside;
    }

    static Truncation at(
            Resources resources, PartitionFolder folder, Segments segments, EpochHistory epochs, long offset)
            throws IOException {
        Segment cut = segments.holding(offset);
        if (cut.damage().isEmpty()) {
            return new Truncation(resources, folder, segments, cut.indexBefore(offset), false);
        }
        // The sound batches stay, since another replica's repair may need them.
        Boundary end = cut.startOfBatchOrDamage(offset);
        DamageScan kept = DamageScan.upTo(end, cut, folder.disk(), epochs);
        var truncation = new Truncation(resources, folder, segments, kept.index(), false);
        truncation.keptDamage = kept.ranges();
        return truncation;
    }

    /** At the base of a damaged segment, which it does not read. Files are renamed instead of deleted. */
    static Truncation ofDamage(Resources resources, PartitionFolder folder, Segments segments, long offset) {
        return new Truncation(
                resources,
                folder,
                segments,
                new SegmentIndex(segments.holding(offset).baseOffset()),
                true);
    }

    /** Lower than the offset asked for if that lies inside a batch. */
    long endOffset() {
        return keptIndex.end().offset();
    }

    /** Bytes under a lease must not change, so their file is left to its readers and a copy carries on. */
    void copyIfLeased() throws IOException {
        int keptBytes = keptIndex.end().position();
        replacesFile = !setsAside && cut.file().mayBeLeasedBeyond(keptBytes);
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
            if (setsAside) {
                spares.add(setAside(affected.get(at)));
            } else {
                affected.get(at).retire();
                folder.disk().delete(affected.get(at).file().path());
            }
            removedAny = true;
        }
        if (removedAny) {
            folder.sync();
        }
        if (setsAside) {
            setAside(cut);
            folder.sync();
            segments.endWith(Segment.create(resources, folder, cut.baseOffset()));
            folder.sync();
        } else {
            segments.endWith(replacesFile ? swapInCopy() : cutInPlace());
            if (!keptDamage.isEmpty()) {
                segments.active().noteDamage(keptDamage);
                segments.active().noteIndexPartial();
            }
        }
    }

    /** Deletes what was set aside only for coming after the damaged segment. */
    void discardSpares() throws IOException {
        for (Path spare : spares) {
            folder.disk().delete(spare);
        }
    }

    private Path setAside(Segment segment) throws IOException {
        Path target = folder.damaged(segment.baseOffset());
        segment.retire();
        if (folder.disk().exists(segment.file().path())) {
            folder.disk().move(segment.file().path(), target);
        }
        return target;
    }

    private Segment swapInCopy() throws IOException {
        Path path = cut.file().path();
        cut.retire();
        folder.disk().move(folder.replacement(), path);
        folder.sync();
        var kept = new Segment(resources, folder, cut.baseOffset(), new SegmentFile(resources, path), keptIndex);
        kept.inheritAge(List.of(cut));
        return kept;
    }

    private Segment cutInPlace() throws IOException {
        cut.outdate();
        var kept = new Segment(resources, folder, cut.baseOffset(), cut.file(), keptIndex);
        kept.trim();
        kept.inheritAge(List.of(cut));
        kept.file().sync();
        return kept;
    }
}
