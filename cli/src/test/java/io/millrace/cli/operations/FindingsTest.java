package io.millrace.cli.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DiskSpace;
import io.millrace.v1.VoterHealth;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The thresholds, and the faults that a test cannot bring about in a real cluster at will. */
class FindingsTest {
    @Test
    void aDiskIsNearlyFullFromNinetyPercentWhateverTheBalancerMayFill() {
        assertThat(problems(node().addDisks(disk(899, 101)))).isEmpty();
        assertThat(problems(node().addDisks(disk(900, 100))))
                .containsExactly("Broker 1 has a disk that is 90% full: /data has 100 B free.");
        assertThat(problems(node().addDisks(disk(0, 0).setFailure("The size of /data cannot be read."))))
                .containsExactly("Broker 1 cannot examine a disk. The size of /data cannot be read.");
    }

    @Test
    void aFileLimitIsTooLowByItselfOrByItsUse() {
        assertThat(problems(node().setMaxOpenFiles(4096).setOpenFiles(3000))).isEmpty();
        assertThat(problems(node().setMaxOpenFiles(4095)))
                .singleElement()
                .asString()
                .contains("low limit");
        assertThat(problems(node().setMaxOpenFiles(100_000).setOpenFiles(90_000)))
                .containsExactly("Broker 1 is near its limit on open files: 90000 of 100000.");
    }

    @Test
    void aVoterThatAnswersButLagsIsNamed() {
        var health = DescribeHealthResponse.newBuilder()
                .addVoters(VoterHealth.newBuilder().setId(1).setAddress("a:1"))
                .addVoters(VoterHealth.newBuilder().setId(2).setAddress("b:1").setEntriesBehind(7));

        assertThat(ClusterFindings.of(health.build()))
                .map(Finding::problem)
                .containsExactly("Voter 2 at b:1 is behind by 7 changes.");
    }

    @Test
    void aLongReportIsCutShortAndStillCountsAll() {
        var report = DoctorReport.of(Collections.nCopies(25, new Finding(Finding.Kind.DISK, "Full.", "Free it.")));

        assertThat(report.problems()).hasSize(10);
        assertThat(report.lines()).endsWith("25 problems found; 15 like the above are not shown.");
    }

    private static DescribeNodeResponse.Builder node() {
        return DescribeNodeResponse.newBuilder().setNodeId(1).setStarted(true).setMaxDiskPercent(100);
    }

    private static DiskSpace.Builder disk(long usedBytes, long usableBytes) {
        return DiskSpace.newBuilder()
                .setDirectory("/data")
                .setUsedBytes(usedBytes)
                .setUsableBytes(usableBytes);
    }

    private static List<String> problems(DescribeNodeResponse.Builder node) {
        return NodeFindings.ofRunning(node.build()).stream()
                .map(Finding::problem)
                .toList();
    }
}
