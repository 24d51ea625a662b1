package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.BalancerPlan;
import io.millrace.metadata.balance.ClusterLoad;
import io.millrace.metadata.balance.PlannedReassignment;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Balance;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.proto.ReplicaList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A cluster for the balancer. It carries out plans, and checks every reassignment against the placement rules. */
final class BalancerFixture {
    static final long REPAIR_DELAY_MS = 900_000;
    static final BalanceSettings SETTINGS =
            new BalanceSettings(true, true, 15_000, 10_000, 2, 90, 0, 0, REPAIR_DELAY_MS, 40);
    private static final long ROOMY_BYTES = 1L << 50;
    private static final int MAX_ROUNDS = 3000;

    final DecisionFixture fixture;
    final Random random;
    final Map<PartitionId, Long> sizes = new HashMap<>();
    final Map<PartitionId, Long> readRates = new HashMap<>();
    final Map<PartitionId, Long> writeRates = new HashMap<>();
    final Map<Integer, Long> capacities = new HashMap<>();
    final Map<Integer, Long> steadyMs = new HashMap<>();
    final Map<String, Integer> internalFactors = new HashMap<>();
    BalanceSettings settings = SETTINGS;

    /** With no racks, no broker names one. */
    BalancerFixture(long seed, int brokers, int racks) {
        random = new Random(seed);
        fixture = DecisionFixture.withBrokers(brokers, id -> racks == 0 ? null : "rack-" + id % racks);
    }

    ClusterImage image() {
        return fixture.image();
    }

    int join(String rack) {
        int id = image().brokers().size() + 1;
        BrokerDecisions.register(fixture.draft, DecisionFixture.registration(id, rack, 0, false), -1, false);
        fixture.unfence(id);
        return id;
    }

    /** Skewed: low broker ids get the most replicas. */
    Topic addScatteredTopic(int partitions, int factor, boolean pinned) {
        var layout = new ArrayList<List<Integer>>();
        while (layout.size() < partitions) {
            int brokers = image().brokers().size();
            layout.add(IntStream.generate(() -> 1 + Math.min(random.nextInt(brokers), random.nextInt(brokers)))
                    .distinct()
                    .limit(factor)
                    .boxed()
                    .toList());
        }
        return addTopic(layout, pinned);
    }

    Topic addTopic(List<List<Integer>> layout, boolean pinned) {
        String name = "t" + image().topics().size();
        var request = DecisionFixture.request(name);
        layout.forEach(
                replicas -> request.addAssignments(ReplicaList.newBuilder().addAllBrokerIds(replicas)));
        assertThat(TopicDecisions.create(fixture.draft, request.build()).isOk()).isTrue();
        if (!pinned) {
            ReassignmentDecisions.release(fixture.draft, name);
        }
        Topic topic = image().topic(name);
        IntStream.range(0, layout.size())
                .forEach(index -> sizes.put(new PartitionId(topic.id(), index), 1L + random.nextInt(1000)));
        return topic;
    }

    void lose(int id) {
        fixture.fence(id);
        steadyMs.put(id, REPAIR_DELAY_MS);
        finishReassignments(partition -> true);
    }

    void requestRebalance() {
        ReassignmentDecisions.requestRebalance(fixture.draft, Balance.getDefaultInstance());
    }

    BalancerPlan plan() {
        Set<Integer> hot = Balancer.next(image(), load(Set.of()), settings).hotBrokers();
        return Balancer.next(image(), load(hot), settings);
    }

    /** Plans until nothing is left to do, while reassignments complete in any order. Returns all that were made. */
    List<PlannedReassignment> settle() {
        var made = new ArrayList<PlannedReassignment>();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            BalancerPlan plan = plan();
            if (plan.reassignments().isEmpty()
                    && image().reassigning().isEmpty()
                    && plan.rebalanceState() == image().rebalanceState()) {
                return made;
            }
            plan.reassignments().forEach(this::start);
            fixture.draft.add(new RebalanceStateChanged(plan.rebalanceState()));
            made.addAll(plan.reassignments());
            finishReassignments(partition -> random.nextBoolean());
        }
        throw new AssertionError("The balancer has not come to rest; it last did "
                + made.subList(Math.max(0, made.size() - 6), made.size()));
    }

    List<Partition> partitions() {
        return ids().stream().map(image()::partition).toList();
    }

    long replicasOn(int id) {
        return partitions().stream()
                .filter(partition -> partition.replicas().contains(id))
                .count();
    }

    long ledBy(int id) {
        return partitions().stream()
                .filter(partition -> partition.leader() == id)
                .count();
    }

    /** The difference between the highest and the lowest count among usable brokers. */
    long gap(IntToLongFunction count) {
        var counts = image().brokers().stream()
                .filter(broker -> broker.isActive() && !broker.draining())
                .mapToLong(broker -> count.applyAsLong(broker.id()))
                .summaryStatistics();
        return counts.getMax() - counts.getMin();
    }

    long usedBytes(int id) {
        return ids().stream()
                .filter(each -> image().partition(each).replicas().contains(id))
                .mapToLong(sizes::get)
                .sum();
    }

    long racksOf(List<Integer> replicas) {
        return replicas.stream()
                .map(id -> image().lastKnownBroker(id).rack())
                .distinct()
                .count();
    }

    List<PartitionId> ids() {
        return image().topics().stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> new PartitionId(topic.id(), index)))
                .toList();
    }

    ClusterLoad load(Set<Integer> overloaded) {
        var reports = new HashMap<Integer, LoadReport>();
        var steady = new HashMap<Integer, Long>();
        for (RegisteredBroker broker : image().brokers()) {
            reports.put(broker.id(), reportOf(broker.id()));
            steady.put(broker.id(), steadyMs.getOrDefault(broker.id(), settings.stableMs()));
        }
        return new ClusterLoad(reports, steady, overloaded);
    }

    private void start(PlannedReassignment planned) {
        Partition before = image().partition(planned.id());
        PartitionReassignment reassignment = planned.reassignment();
        boolean evacuates = reassignment.cause() == PartitionReassignment.Cause.DRAIN
                || reassignment.cause() == PartitionReassignment.Cause.REPAIR;
        assertThat(reassignment.target()).as("%s", planned).doesNotHaveDuplicates();
        assertThat(reassignment.target().size())
                .as("the factor after %s", planned)
                .matches(size ->
                        size == before.target().size() || reassignment.cause() == PartitionReassignment.Cause.FACTOR);
        if (!evacuates && reassignment.cause() != PartitionReassignment.Cause.UNDO) {
            assertThat(before.pinned()).as("whether %s is pinned", planned).isFalse();
            assertThat(racksOf(reassignment.target()))
                    .as("the racks after %s", planned)
                    .isGreaterThanOrEqualTo(racksOf(reassignment.origin()));
        }
        ReassignmentDecisions.start(fixture.draft, planned);
        for (int id : reassignment.target()) {
            if (!before.replicas().contains(id)) {
                assertThat(image().broker(id))
                        .as("the taker of %s", planned)
                        .matches(broker -> broker.isActive() && !broker.draining());
                assertThat(usedBytes(id))
                        .as("the disk after %s", planned)
                        .isLessThanOrEqualTo(capacityOf(id) - capacityOf(id) / 100 * (100 - settings.maxDiskPercent()));
            }
        }
    }

    private void finishReassignments(Predicate<Partition> chosen) {
        for (PartitionId id : ids()) {
            Partition partition = image().partition(id);
            if (partition.hasLeader() && partition.reassignment() != null && chosen.test(partition)) {
                fixture.draft.edit(
                        id,
                        edit -> edit.alterIsr(partition.replicas().stream()
                                .filter(image()::isActive)
                                .toList()));
            }
        }
    }

    private long capacityOf(int id) {
        return capacities.getOrDefault(id, ROOMY_BYTES);
    }

    private LoadReport reportOf(int brokerId) {
        var report = LoadReport.newBuilder().putAllInternalFactors(internalFactors);
        long used = 0;
        for (PartitionId id : ids()) {
            Partition partition = image().partition(id);
            if (partition.replicas().contains(brokerId)
                    && (!partition.isAdding(brokerId) || partition.isr().contains(brokerId))) {
                used += sizes.get(id);
                report.addTopicIdHigh(id.topicId().getMostSignificantBits())
                        .addTopicIdLow(id.topicId().getLeastSignificantBits())
                        .addPartition(id.index())
                        .addDirectory(0)
                        .addSizeBytes(sizes.get(id))
                        .addWriteRate(writeRates.getOrDefault(id, 0L))
                        .addReadRate(readRates.getOrDefault(id, 0L));
            }
        }
        report.addDirectoriesBuilder().setUsedBytes(used).setUsableBytes(Math.max(0, capacityOf(brokerId) - used));
        return report.build();
    }
}
