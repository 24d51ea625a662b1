package io.millrace.cli.operations;

import io.millrace.cli.operations.Finding.Kind;
import io.millrace.v1.LogIntegrity;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** Damage to one broker's logs, and the scrub that looks for it. */
final class IntegrityFindings {
    private IntegrityFindings() {}

    /** @param broker as in "Broker 1" */
    static List<Finding> of(String broker, LogIntegrity integrity) {
        var findings = new ArrayList<Finding>();
        if (integrity.getLostOffsets() > 0) {
            findings.add(new Finding(
                    Kind.LOST_RECORDS,
                    broker + " has given up " + ReportText.count(integrity.getLostOffsets(), "offset")
                            + " since it started: their records were damaged, and no replica had an intact copy.",
                    "Its log names the partitions and offsets, and the bytes are in .damaged files. Check its disks,"
                            + " and write the records again if you can. A restart clears this report."));
        }
        int damaged = integrity.getDamagedReplicaCount();
        if (damaged > 0) {
            findings.add(new Finding(
                    Kind.DAMAGE,
                    broker + " has damage that is not repaired yet, in " + ReportText.count(damaged, "replica") + ": "
                            + ReportText.names(integrity.getDamagedReplicasList(), damaged) + ".",
                    "Repair needs another replica of the partition to be up, and free disk space. Check its disks."));
        }
        if (findings.isEmpty() && integrity.getDamagedBatches() > 0) {
            long batches = integrity.getDamagedBatches();
            findings.add(new Finding(
                    Kind.REPAIRED_DAMAGE,
                    broker + " has found " + batches + (batches == 1 ? " damaged batch" : " damaged batches")
                            + " since it started, and none awaits repair.",
                    "Check its disks; its log names the files."));
        }
        if (integrity.getScrubOverdue()) {
            String last = integrity.hasLastScrubEndMs()
                    ? "The last one ended at "
                            + Instant.ofEpochMilli(integrity.getLastScrubEndMs())
                                    .truncatedTo(ChronoUnit.SECONDS) + "."
                    : "None has ended yet.";
            findings.add(new Finding(
                    Kind.SCRUB_OVERDUE,
                    broker + " has not finished a pass of its scrub within log.scrub.interval.ms. " + last,
                    "Raise log.scrub.max.bytes.per.second or the interval, or look for a slow disk."));
        }
        return findings;
    }
}
