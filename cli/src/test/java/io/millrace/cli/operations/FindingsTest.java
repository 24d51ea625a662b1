package io.millrace.cli.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.v1.BrokerHealth;
import io.millrace.v1.BrokerShare;
import io.millrace.v1.CoordinatorMemory;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DiskSpace;
import io.millrace.v1.LogIntegrity;
import io.millrace.v1.PartitionSample;
import io.millrace.v1.VoterHealth;
import java.util.Collections;
import java.util.List;
import java.util.Set;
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
    void aCoordinatorIsNamedFromEightyPercentOfItsLimit() {
        var ids = CoordinatorMemory.newBuilder().setCoordinator("transactions").setLimitBytes(1000);
        assertThat(problems(node().addCoordinators(ids.setUsedBytes(799)))).isEmpty();
        assertThat(problems(node().addCoordinators(ids.setUsedBytes(800))))
                .containsExactly("Broker 1 holds 800 B of transactional ids, and refuses new ones beyond 1000 B.");
    }

    @Test
    void aVoterThatAnswersButLagsIsNamed() {
        var health = DescribeHealthResponse.newBuilder()
                .addVoters(VoterHealth.newBuilder().setId(1).setAddress("a:1"))
                .addVoters(VoterHealth.newBuilder().setId(2).setAddress("b:1").setEntriesBehind(7));

        assertThat(ClusterFindings.of(health.build(), Set.of()))
                .map(Finding::problem)
                .containsExactly("Voter 2 at b:1 is behind by 7 changes.");
    }

    @Test
    void onlyBrokersThatAreDownAreToBeBroughtBack() {
        var sample = PartitionSample.newBuilder().setCount(1).addAllMissingBrokerIds(List.of(2, 3));
        var health = DescribeHealthResponse.newBuilder()
                .setOffline(sample)
                .setUnderMinIsr(sample)
                .setUnderReplicated(sample)
                .addVoters(VoterHealth.newBuilder().setId(2).setSilent(true))
                .addHolds("Repair is held back.")
                .setQuorumFailure("The quorum is down.")
                .build();

        assertThat(PartitionFindings.ofTroubled(health, Set.of(1, 2)))
                .hasSize(3)
                .allSatisfy(each -> assertThat(each.remedy()).startsWith("Bring back broker 3. Broker 2 is running"));
        assertThat(PartitionFindings.ofTroubled(health, Set.of(1, 2, 3)))
                .allSatisfy(each -> assertThat(each.remedy()).startsWith("Brokers 2, 3 are running"));
        assertThat(ClusterFindings.of(health, Set.of(1, 2, 3)))
                .hasSize(3)
                .allSatisfy(each -> assertThat(each.remedy()).doesNotContainIgnoringCase("bring back", "start it"));
    }

    @Test
    void aBrokerThatTimesOutIsNotAssumedToBeStopped() {
        var fenced = BrokerHealth.newBuilder()
                .setShare(BrokerShare.newBuilder().setId(3).setFenced(true))
                .build();

        assertThat(NodeFindings.ofRegistered(fenced, new NodeProbe("c:1", null, "Timed out.", false), "cluster", true))
                .singleElement()
                .satisfies(each -> assertThat(each.remedy()).startsWith("See whether its process runs."));
    }

    @Test
    void damageIsAProblemUntilItIsRepairedAndANoteAfterwards() {
        var found = LogIntegrity.newBuilder().setDamagedBatches(2);
        var repaired = DoctorReport.of(IntegrityFindings.of("Broker 1", found.build()));
        assertThat(repaired.healthy()).isTrue();
        assertThat(repaired.lines().get(0)).startsWith("Note: Broker 1 has found 2 damaged batches");

        assertThat(problems(node().setIntegrity(found.setDamagedReplicaCount(2).addDamagedReplicas("orders-0"))))
                .containsExactly("Broker 1 has damage that is not repaired yet, in 2 replicas: orders-0 and 1 more.");
    }

    @Test
    void anOverdueScrubIsNamedWithItsLastPass() {
        assertThat(problems(node().setIntegrity(
                                LogIntegrity.newBuilder().setScrubOverdue(true).setLastScrubEndMs(1500))))
                .singleElement()
                .asString()
                .endsWith("within log.scrub.interval.ms. The last one ended at 1970-01-01T00:00:01Z.");
    }

    @Test
    void aLongReportIsTruncatedAndCountsAllProblems() {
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
        return NodeFindings.ofRunning(node.build(), true).stream()
                .map(Finding::problem)
                .toList();
    }
}
