package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.Address;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.proto.Heartbeat;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.Prober;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fences brokers that fall silent or whose port is closed, and lets caught-up ones back in. */
final class Liveness {
    static final long TICK_MS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(Liveness.class);

    /** What is known of one broker process. */
    private static final class Watch {
        final int brokerId;
        final long epoch;
        long heardMs;
        long timeoutMs;
        boolean probing;
        boolean changing;

        Watch(Broker broker, long nowMs, long timeoutMs) {
            this.timeoutMs = timeoutMs;
            brokerId = broker.id();
            epoch = broker.epoch();
            heardMs = nowMs;
        }
    }

    private final long sessionTimeoutMs;
    private final Loop loop;
    private final Prober prober;
    private final DecisionQueue decisions;
    private final Map<Integer, Watch> watches = new HashMap<>();

    Liveness(long sessionTimeoutMs, Loop loop, Prober prober, DecisionQueue decisions) {
        this.sessionTimeoutMs = sessionTimeoutMs;
        this.loop = loop;
        this.prober = prober;
        this.decisions = decisions;
    }

    void onHeartbeat(Broker broker, Heartbeat heartbeat, boolean caughtUp, long timeoutMs) {
        Watch watch = watch(broker);
        watch.heardMs = loop.nowMs();
        watch.timeoutMs = timeoutMs;
        if (heartbeat.getStopping() && broker.state() != Broker.State.STOPPED) {
            change(watch, Broker.State.STOPPED, "it is stopping");
        } else if (heartbeat.getWantFence()) {
            if (broker.isActive()) {
                change(watch, Broker.State.FENCED, "it cannot serve");
            }
        } else if (caughtUp && broker.state() == Broker.State.FENCED) {
            change(watch, Broker.State.ACTIVE, "it has caught up");
        }
    }

    /** Called on every tick, and at once when a broker's stream breaks. */
    void check(Broker broker, boolean linked) {
        if (!broker.isActive()) {
            return;
        }
        Watch watch = watch(broker);
        if (loop.nowMs() - watch.heardMs > watch.timeoutMs) {
            change(watch, Broker.State.FENCED, "it has been silent for " + watch.timeoutMs + " ms");
        } else if (!linked && !watch.probing) {
            probe(watch, broker.registration().interBrokerAddress());
        }
    }

    /** The controller itself was paused, so the silence says nothing of the brokers. */
    void grantFreshTimeouts() {
        watches.values().forEach(watch -> watch.heardMs = loop.nowMs());
    }

    /** Its node was the controller, and the election came only after that had been silent for a good while. */
    void shortenFirstTimeout(Broker broker) {
        watch(broker).heardMs -= sessionTimeoutMs / 2;
    }

    private void probe(Watch watch, Address address) {
        watch.probing = true;
        prober.isRefused(address)
                .thenAccept(refused -> loop.execute(() -> {
                    watch.probing = false;
                    if (refused) {
                        change(watch, Broker.State.FENCED, address + " refuses connections");
                    }
                }));
    }

    private void change(Watch watch, Broker.State state, String reason) {
        if (watch.changing) {
            return;
        }
        watch.changing = true;
        decisions.submitUrgent(draft -> {
            Broker broker = requireNonNull(draft.image().lastKnownBroker(watch.brokerId));
            boolean applies = draft.image().isCurrent(watch.brokerId, watch.epoch)
                    && broker.state() != state
                    && broker.state() != Broker.State.STOPPED;
            if (applies) {
                BrokerDecisions.changeState(draft, broker, state);
            }
            return () -> {
                watch.changing = false;
                if (applies) {
                    LOG.info(
                            "Broker {} is now {}: {}",
                            watch.brokerId,
                            state.name().toLowerCase(Locale.ROOT),
                            reason);
                }
            };
        });
    }

    private Watch watch(Broker broker) {
        Watch watch = watches.get(broker.id());
        if (watch == null || watch.epoch != broker.epoch()) {
            watch = new Watch(broker, loop.nowMs(), sessionTimeoutMs);
            watches.put(broker.id(), watch);
        }
        return watch;
    }
}
