package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.RecordBatch;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;

/** Drives a log's repair as its owner would. */
final class Repairs {
    private Repairs() {}

    /** Scrubs the whole log, and takes note of the damage. */
    static void scrub(PartitionLog log) throws IOException {
        for (ScrubStep step = log.damage().scrub(0, 200);
                step != null;
                step = log.damage().scrub(step.nextOffset(), 200)) {
            try {
                step.run();
            } catch (CorruptLogException e) {
                LogDamage.Inspection inspection = log.damage()
                        .inspect(CorruptLogException.damagedSegment(e).orElseThrow());
                inspection.run();
                inspection.apply();
            }
        }
    }

    /** As a sole replica that becomes the leader. Returns how many offsets were given up. */
    static long alone(PartitionLog log) throws IOException {
        int epoch = 9;
        return (LostTail.exists(log, epoch) ? LostTail.close(log, epoch) : 0) + from(null, log);
    }

    static long from(PartitionLog peer, PartitionLog log) throws IOException {
        scrub(log);
        long lost = 0;
        while (log.damage().exists()) {
            SegmentRepair repair = log.damage().beginRepair();
            log.prepareFlush(false).run();
            if (repair != null) {
                repair.start();
                while (!repair.isFinished()) {
                    feed(repair, peer);
                }
                log.damage().install(repair).run();
                repair.close();
                lost += repair.lostOffsets();
            }
        }
        return lost;
    }

    private static void feed(SegmentRepair repair, PartitionLog peer) throws IOException {
        RepairRead read = peer == null
                ? RepairRead.lackingUntil(Long.MAX_VALUE)
                : peer.damage().readForRepair(repair.wantedOffset(), repair.wantedEndOffset());
        read.run();
        if (read.batches().isEmpty()) {
            repair.giveUp(read.lackingUntil());
        }
        for (RecordBatch batch : read.batches()) {
            assertThat(repair.accept(batch.bytes())).isTrue();
        }
    }
}
