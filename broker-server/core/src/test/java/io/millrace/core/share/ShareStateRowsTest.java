package io.millrace.core.share;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.groups.share.StoredProgress;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.core.share.RecordRange.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ShareStateRowsTest {
    private static final int END = 300;

    /** The stored form of each unfinished offset. */
    private static Map<Long, String> byOffset(UnfinishedRanges ranges) {
        var states = new TreeMap<Long, String>();
        for (RecordRange range : ranges.allFrom(0)) {
            String state = range.state == State.DEAD_LETTER ? "dead " + range.wasRejected : "live";
            LongStream.rangeClosed(range.first, range.last)
                    .forEach(offset -> states.put(offset, state + range.deliveryCount + " " + range.retryAtMs));
        }
        return states;
    }

    @Property(seed = "932", tries = 200)
    void aCompactedLogOfSnapshotsAndChangesGivesTheLatestState(@ForAll long seed) {
        var random = new Random(seed);
        var ranges = new UnfinishedRanges(0);
        ranges.extendTo(END);
        // In the order of the log. Compaction has removed some records that a later one with their key follows.
        var log = new ArrayList<Map.Entry<Integer, StoredSharePartition>>();
        int slot = 1;
        for (int write = 0; write < 40; write++) {
            long first = random.nextInt(END);
            long last = Math.min(END - 1, first + random.nextInt(12));
            ranges.isolate(first, last).forEach(range -> change(ranges, range, random));
            slot = write == 0 || random.nextInt(8) == 0 ? 1 : slot + 1;
            var rows = new ShareStateRows(StoredSharePartition.newBuilder());
            if (slot == 1) {
                rows.addUnfinished(ranges, 0, END);
            } else {
                rows.addChange(ranges, first, last + 1);
            }
            int written = slot;
            log.removeIf(record -> record.getKey() == written && random.nextBoolean());
            log.add(Map.entry(slot, rows.build(ranges, END)));
        }

        var progress = new StoredProgress();
        log.forEach(record -> progress.apply(record.getKey(), record.getValue()));
        UnfinishedRanges loaded = ShareStateRows.read(progress.parts(), Long.MAX_VALUE);
        assertThat(byOffset(loaded)).isEqualTo(byOffset(ranges));
        assertThat(loaded.finishedAboveStart())
                .isEqualTo(END - loaded.startOffset() - byOffset(ranges).size());

        long logEnd = random.nextInt(END);
        UnfinishedRanges truncated =
                ShareStateRows.read(List.of(ShareStateRows.merged(progress.parts(), logEnd)), Long.MAX_VALUE);
        assertThat(truncated.endOffset()).isEqualTo(logEnd);
        assertThat(byOffset(truncated)).isEqualTo(new TreeMap<>(byOffset(ranges)).headMap(logEnd));
    }

    private static void change(UnfinishedRanges ranges, RecordRange range, Random random) {
        switch (random.nextInt(3)) {
            case 0 -> ranges.remove(range);
            case 1 -> {
                range.deliveryCount++;
                range.retryAtMs = random.nextInt(3);
                ranges.move(range, State.WAITING, random.nextInt(100));
            }
            default -> {
                range.wasRejected = random.nextBoolean();
                ranges.move(range, State.DEAD_LETTER, 0);
            }
        }
    }
}
