package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.PartitionReassignment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Rebalances preferred leaders, which copies no data. A broker with too many leaders may share no partition with one
 * that has too few, so leadership is passed along a chain of brokers, each of which gains one and loses another.
 */
final class LeaderCountGoal {
    private final PlanBuilder builder;
    private final ClusterModel model;
    private final TopicSurplus surplus;

    /** Brokers from which no chain reaches a broker with fewer leaders. */
    private final Set<BrokerModel> blocked = new HashSet<>();

    LeaderCountGoal(PlanBuilder builder) {
        this.builder = builder;
        this.model = builder.model;
        this.surplus = new TopicSurplus(model);
    }

    void rebalance() {
        for (List<BrokerModel> chain = nextChain(); !chain.isEmpty() && builder.mayReorder(); chain = nextChain()) {
            for (int link = 1; link < chain.size(); link++) {
                BrokerModel from = chain.get(link - 1);
                BrokerModel to = chain.get(link);
                PartitionModel partition = requireNonNull(surplus.pick(
                        from,
                        to,
                        (each, broker) -> each.leader() == broker,
                        each -> each.leader() == from && each.replicas.contains(to),
                        PartitionModel::leaderTraffic));
                builder.reassign(partition, partition.ledBy(to), PartitionReassignment.Cause.LEADER_COUNTS);
            }
        }
    }

    private List<BrokerModel> nextChain() {
        List<BrokerModel> busiestFirst = model.usableBrokers.stream()
                .sorted(BrokerModel.BY_LEADERS.reversed())
                .toList();
        for (BrokerModel from : busiestFirst) {
            int fewest = busiestFirst.get(busiestFirst.size() - 1).leaders;
            List<BrokerModel> chain =
                    from.leaders - fewest > 1 && !blocked.contains(from) ? chainFrom(from) : List.of();
            if (!chain.isEmpty()) {
                return chain;
            }
        }
        return List.of();
    }

    /** Breadth first, so that the fewest leaders change. */
    private List<BrokerModel> chainFrom(BrokerModel source) {
        var reachedFrom = new LinkedHashMap<>(Map.of(source, source));
        for (List<BrokerModel> level = List.of(source); !level.isEmpty(); ) {
            level = successors(level, reachedFrom);
            Optional<BrokerModel> end =
                    level.stream().min(BrokerModel.BY_LEADERS).filter(broker -> source.leaders - broker.leaders > 1);
            if (end.isPresent()) {
                var chain = new ArrayList<>(List.of(end.get()));
                while (chain.get(0) != source) {
                    chain.add(0, requireNonNull(reachedFrom.get(chain.get(0))));
                }
                return chain;
            }
        }
        blocked.addAll(reachedFrom.keySet());
        return List.of();
    }

    private static List<BrokerModel> successors(List<BrokerModel> level, Map<BrokerModel, BrokerModel> reachedFrom) {
        var next = new ArrayList<BrokerModel>();
        for (BrokerModel from : level) {
            for (PartitionModel partition : from.movable) {
                for (int slot = 1; partition.leader() == from && slot < partition.replicas.size(); slot++) {
                    if (reachedFrom.putIfAbsent(partition.replicas.get(slot), from) == null) {
                        next.add(partition.replicas.get(slot));
                    }
                }
            }
        }
        return next;
    }
}
