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

/** Tracks the brokers' load reports, and how long each broker has been active, fenced or overloaded. */
final class LoadTracker {
    /** An unbroken period in which a broker is active under one epoch, or fenced under any number of epochs. */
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

    /** A plan with reassignments makes the reports stale, so the time that brokers have been overloaded starts over. */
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
