package io.millrace.metadata.controller;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Plan;
import io.millrace.metadata.balance.Sightings;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.runtime.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What the controller has seen of its brokers during its spell: their reports, and for how long things have held. */
final class Observer {
    /** One process that is up, or a broker that is down however often it starts in vain. */
    private record Spell(long activeEpoch, long sinceMs) {}

    private static final long DOWN = -1;

    private final Loop loop;
    private final Map<Integer, LoadReport> reports = new HashMap<>();
    private final Map<Integer, Spell> spells = new HashMap<>();
    private final Map<Integer, Long> hotSinceMs = new HashMap<>();

    Observer(Loop loop) {
        this.loop = loop;
    }

    void onImage(ClusterImage image) {
        for (Broker broker : image.brokers()) {
            long activeEpoch = broker.isActive() ? broker.epoch() : DOWN;
            Spell spell = spells.get(broker.id());
            if (spell == null || spell.activeEpoch() != activeEpoch) {
                spells.put(broker.id(), new Spell(activeEpoch, loop.nowMs()));
            }
        }
        spells.keySet().removeIf(id -> image.broker(id) == null);
        reports.keySet().retainAll(spells.keySet());
    }

    void onReport(int brokerId, LoadReport report) {
        reports.put(brokerId, report);
    }

    /** After moves the reports are out of date, so a broker must show anew that it stays overloaded. */
    void onPlan(Plan plan) {
        hotSinceMs.keySet().retainAll(plan.moves().isEmpty() ? plan.hot() : Set.of());
        plan.hot().forEach(id -> hotSinceMs.putIfAbsent(id, loop.nowMs()));
    }

    boolean hasHeardFromAll(ClusterImage image) {
        return image.brokers().stream().filter(Broker::isActive).allMatch(broker -> reports.containsKey(broker.id()));
    }

    Sightings sightings(BalanceSettings settings) {
        long nowMs = loop.nowMs();
        return new Sightings(
                Map.copyOf(reports),
                spells.entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                Map.Entry::getKey,
                                spell -> nowMs - spell.getValue().sinceMs())),
                hotSinceMs.entrySet().stream()
                        .filter(hot -> nowMs - hot.getValue() >= settings.overloadMs())
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toUnmodifiableSet()));
    }
}
