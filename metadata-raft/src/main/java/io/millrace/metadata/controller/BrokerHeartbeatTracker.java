package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.Heartbeat;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Prober;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fences brokers whose session times out or whose port is closed, and unfences those that have caught up with the
 * metadata (KIP-631).
 */
final class BrokerHeartbeatTracker {
    static final long TICK_MS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(BrokerHeartbeatTracker.class);

    /** The heartbeat state of one broker epoch. */
    private static final class TrackedBroker {
        final int brokerId;
        final long epoch;
        long lastHeartbeatMs;
        long timeoutMs;
        boolean probing;
        boolean changing;

        TrackedBroker(RegisteredBroker broker, long nowMs, long timeoutMs) {
            this.timeoutMs = timeoutMs;
            brokerId = broker.id();
            epoch = broker.epoch();
            lastHeartbeatMs = nowMs;
        }
    }

    private final long sessionTimeoutMs;
    private final Loop loop;
    private final Prober prober;
    private final DecisionQueue decisions;
    private final Map<Integer, TrackedBroker> trackedBrokers = new HashMap<>();

    BrokerHeartbeatTracker(long sessionTimeoutMs, Loop loop, Prober prober, DecisionQueue decisions) {
        this.sessionTimeoutMs = sessionTimeoutMs;
        this.loop = loop;
        this.prober = prober;
        this.decisions = decisions;
    }

    void onHeartbeat(RegisteredBroker broker, Heartbeat heartbeat, boolean caughtUp, long timeoutMs) {
        TrackedBroker tracked = tracked(broker);
        tracked.lastHeartbeatMs = loop.nowMs();
        tracked.timeoutMs = timeoutMs;
        if (heartbeat.getStopping() && broker.state() != RegisteredBroker.State.STOPPED) {
            change(tracked, RegisteredBroker.State.STOPPED, "it is stopping");
        } else if (heartbeat.getWantFence()) {
            if (broker.isActive()) {
                change(tracked, RegisteredBroker.State.FENCED, "it cannot serve");
            }
        } else if (caughtUp && broker.state() == RegisteredBroker.State.FENCED) {
            change(tracked, RegisteredBroker.State.ACTIVE, "it has caught up");
        }
    }

    /** Called on every tick, and at once when a broker's stream breaks. */
    void check(RegisteredBroker broker, boolean linked) {
        if (!broker.isActive()) {
            return;
        }
        TrackedBroker tracked = tracked(broker);
        if (loop.nowMs() - tracked.lastHeartbeatMs > tracked.timeoutMs) {
            change(tracked, RegisteredBroker.State.FENCED, "it has been silent for " + tracked.timeoutMs + " ms");
        } else if (!linked && !tracked.probing) {
            probe(tracked, broker.registration().interBrokerAddress());
        }
    }

    /** For when the controller itself was paused, so that missing heartbeats say nothing of the brokers. */
    void resetTimeouts() {
        trackedBrokers.values().forEach(tracked -> tracked.lastHeartbeatMs = loop.nowMs());
    }

    /** For the broker on the previous controller's node, which has been unresponsive for an election timeout. */
    void shortenFirstTimeout(RegisteredBroker broker) {
        tracked(broker).lastHeartbeatMs -= sessionTimeoutMs / 2;
    }

    private void probe(TrackedBroker tracked, Address address) {
        LOG.debug(
                "Broker {} has lost its controller link; it is fenced if {} refuses connections",
                tracked.brokerId,
                address);
        tracked.probing = true;
        prober.isRefused(address)
                .thenAccept(refused -> loop.execute(() -> {
                    tracked.probing = false;
                    if (refused) {
                        change(tracked, RegisteredBroker.State.FENCED, address + " refuses connections");
                    }
                }));
    }

    private void change(TrackedBroker tracked, RegisteredBroker.State state, String reason) {
        if (tracked.changing) {
            return;
        }
        tracked.changing = true;
        decisions.submitUrgent(draft -> {
            RegisteredBroker broker = requireNonNull(draft.image().lastKnownBroker(tracked.brokerId));
            boolean applies = draft.image().isCurrent(tracked.brokerId, tracked.epoch)
                    && broker.state() != state
                    && broker.state() != RegisteredBroker.State.STOPPED;
            if (applies) {
                BrokerDecisions.changeState(draft, broker, state);
            }
            return () -> {
                tracked.changing = false;
                if (applies) {
                    LOG.info(
                            "Broker {} is now {}: {}",
                            tracked.brokerId,
                            state.name().toLowerCase(Locale.ROOT),
                            reason);
                }
            };
        });
    }

    private TrackedBroker tracked(RegisteredBroker broker) {
        TrackedBroker tracked = trackedBrokers.get(broker.id());
        if (tracked == null || tracked.epoch != broker.epoch()) {
            tracked = new TrackedBroker(broker, loop.nowMs(), sessionTimeoutMs);
            trackedBrokers.put(broker.id(), tracked);
        }
        return tracked;
    }
}
