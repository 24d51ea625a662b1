package io.millrace.storage.segment;

import io.millrace.storage.io.DiskFiles;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One truncation of a log. All steps that can fail without harm come before {@link #apply}. */
public final class Truncation {
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private final Segment cut;
    private final SegmentIndex keptIndex;
    private final boolean setsAside;
    private final List<Path> laterSegments = new ArrayList<>();
    private List<DamagedRange> keptDamage = List.of();
    private boolean replacesFile;

    private Truncation(
            LogResources resources,
            PartitionDirectory directory,
            Segments segments,
            SegmentIndex keptIndex,
            boolean setsAside) {
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        this.cut = segments.holding(keptIndex.end().offset());
        this.keptIndex = keptIndex;
        this.setsAside = setsAside;
    }

    public static Truncation at(
            LogResources resources,
            PartitionDirectory directory,
            Segments segments,
            LeaderEpochCache epochs,
            long offset)
            throws IOException {
        Segment cut = segments.holding(offset);
        if (cut.damage().isEmpty()) {
            return new Truncation(resources, directory, segments, cut.indexBefore(offset), false);
        }
        // The intact batches stay, since another replica's repair may need them.
        OffsetPosition end = cut.startOfBatchOrDamage(offset);
        DamageScan kept = DamageScan.upTo(end, cut, directory.disk(), epochs);
        var truncation = new Truncation(resources, directory, segments, kept.index(), false);
        truncation.keptDamage = kept.ranges();
        return truncation;
    }

    /** Truncates to the base of a damaged segment, without reading it. Files are renamed instead of deleted. */
    public static Truncation ofDamage(
            LogResources resources, PartitionDirectory directory, Segments segments, long offset) {
        return new Truncation(
                resources,
                directory,
                segments,
                new SegmentIndex(segments.holding(offset).baseOffset()),
                true);
    }

    /** Lower than the offset asked for if that lies inside a batch. */
    public long endOffset() {
        return keptIndex.end().offset();
    }

    /** Leased bytes must not change, so the readers keep the old file, and the log continues in a copy. */
    public void copyIfLeased() throws IOException {
        int keptBytes = keptIndex.end().position();
        replacesFile = !setsAside && cut.file().mayBeLeasedBeyond(keptBytes);
        if (replacesFile) {
            try (SegmentFile.Use use = cut.file().use()) {
                DiskFiles.copy(directory.disk(), use.file(), 0, keptBytes, directory.replacement());
            }
        }
    }

    /** Works from the end backwards, so that a crash leaves a prefix of the old log. */
    public void apply() throws IOException {
        List<Segment> affected = segments.from(cut.baseOffset());
        boolean removedAny = directory.removeSideFiles(cut.baseOffset(), endOffset());
        for (int at = affected.size() - 1; at > 0; at--) {
            if (setsAside) {
                laterSegments.add(setAside(affected.get(at)));
            } else {
                affected.get(at).retire();
                directory.disk().delete(affected.get(at).file().path());
            }
            removedAny = true;
        }
        if (removedAny) {
            directory.sync();
        }
        if (setsAside) {
            setAside(cut);
            directory.sync();
            segments.endWith(Segment.create(resources, directory, cut.baseOffset()));
            directory.sync();
        } else {
            segments.endWith(replacesFile ? swapInCopy() : cutInPlace());
            if (!keptDamage.isEmpty()) {
                segments.active().noteDamage(keptDamage);
                segments.active().noteIndexPartial();
            }
        }
    }

    /** Deletes the intact segments that were set aside only because they followed the damaged one. */
    public void deleteLaterSegments() throws IOException {
        for (Path spare : laterSegments) {
            directory.disk().delete(spare);
        }
    }

    private Path setAside(Segment segment) throws IOException {
        Path target = directory.damaged(segment.baseOffset());
        segment.retire();
        if (directory.disk().exists(segment.file().path())) {
            directory.disk().move(segment.file().path(), target);
        }
        return target;
    }

    private Segment swapInCopy() throws IOException {
        Path path = cut.file().path();
        cut.retire();
        directory.disk().move(directory.replacement(), path);
        directory.sync();
        var kept = new Segment(resources, directory, cut.baseOffset(), new SegmentFile(resources, path), keptIndex);
        kept.inheritAge(List.of(cut));
        return kept;
    }

    private Segment cutInPlace() throws IOException {
        cut.outdate();
        var kept = new Segment(resources, directory, cut.baseOffset(), cut.file(), keptIndex);
        kept.trim();
        kept.inheritAge(List.of(cut));
        kept.file().sync();
        return kept;
    }
}
