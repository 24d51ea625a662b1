package io.millrace.metadata.controller;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.BalancerPlan;
import io.millrace.metadata.balance.ClusterLoad;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.runtime.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What the controller has seen of its brokers during its spell: their reports, and for how long things have held. */
final class LoadTracker {
    /** One process that is up, or a broker that is down however often it starts in vain. */
    private record StatePeriod(long activeEpoch, long sinceMs) {}

    private static final long DOWN = -1;

    private final Loop loop;
    private final Map<Integer, LoadReport> reports = new HashMap<>();
    private final Map<Integer, StatePeriod> periods = new HashMap<>();
    private final Map<Integer, Long> hotSinceMs = new HashMap<>();

    LoadTracker(Loop loop) {
        this.loop = loop;
    }

    void onImage(ClusterImage image) {
        for (RegisteredBroker broker : image.brokers()) {
            long activeEpoch = broker.isActive() ? broker.epoch() : DOWN;
            StatePeriod period = periods.get(broker.id());
            if (period == null || period.activeEpoch() != activeEpoch) {
                periods.put(broker.id(), new StatePeriod(activeEpoch, loop.nowMs()));
            }
        }
        periods.keySet().removeIf(id -> image.broker(id) == null);
        reports.keySet().retainAll(periods.keySet());
    }

    void onReport(int brokerId, LoadReport report) {
        reports.put(brokerId, report);
    }

    /** After moves the reports are out of date, so a broker must show anew that it stays overloaded. */
    void onPlan(BalancerPlan plan) {
        hotSinceMs.keySet().retainAll(plan.reassignments().isEmpty() ? plan.hotBrokers() : Set.of());
        plan.hotBrokers().forEach(id -> hotSinceMs.putIfAbsent(id, loop.nowMs()));
    }

    boolean hasAllReports(ClusterImage image) {
        return image.brokers().stream()
                .filter(RegisteredBroker::isActive)
                .allMatch(broker -> reports.containsKey(broker.id()));
    }

    ClusterLoad clusterLoad(BalanceSettings settings) {
        long nowMs = loop.nowMs();
        return new ClusterLoad(
                Map.copyOf(reports),
                periods.entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                Map.Entry::getKey,
                                period -> nowMs - period.getValue().sinceMs())),
                hotSinceMs.entrySet().stream()
                        .filter(hot -> nowMs - hot.getValue() >= settings.overloadMs())
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toUnmodifiableSet()));
    }
}
