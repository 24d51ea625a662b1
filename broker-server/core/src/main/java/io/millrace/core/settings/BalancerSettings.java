package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.longFrom;

import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.balance.BalanceSettings;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The settings of the balancer, which reassigns replicas and leaders. Apart from the rates, the active controller's
 * apply.
 */
public final class BalancerSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    private static final String UNLIMITED = Long.toString(Long.MAX_VALUE);

    private static final Setting<Boolean> ENABLE = DECLARED.addDynamic(
            "balancer.enable",
            BOOLEAN,
            "true",
            "Whether the cluster rebalances replicas and leaders, sheds load and elects preferred leaders by itself. Repair and drains run regardless.");
    private static final Setting<Boolean> MOVES_LEADERS = DECLARED.addDynamic(
            "auto.leader.rebalance.enable", BOOLEAN, "true", "Whether the balancer moves leaders as well as replicas.");
    private static final Setting<Long> LEADER_CHECK_SECONDS = DECLARED.addDynamic(
            "leader.imbalance.check.interval.seconds",
            longFrom(1),
            "15",
            "A preferred replica leads again when two checks, this far apart, find it in sync with no change between.");
    private static final Setting<Long> STABLE_MS = DECLARED.addDynamic(
            "balancer.stable.ms",
            longFrom(0),
            "10000",
            "How long every broker must have been up before replica and leader counts are rebalanced.");
    private static final Setting<Integer> MOVES_PER_BROKER = DECLARED.addDynamic(
            "balancer.moves.per.broker",
            intBetween(1, 100),
            "4",
            "The balancer runs up to this many reassignments at once for each broker in the cluster.");
    public static final Setting<Long> THROTTLE = DECLARED.addDynamic(
            "balancer.throttle.bytes.per.second",
            longFrom(1),
            "52428800",
            "The rate at which a broker sends, and at which it receives, data for the balancer's reassignments. Each partition's produce rate is allowed on top.");
    private static final Setting<Integer> MAX_DISK_PERCENT = DECLARED.addDynamic(
            "balancer.max.disk.percent",
            intBetween(1, 100),
            "90",
            "No reassignment by the balancer fills a disk beyond this. Halfway from here to full, a broker sheds replicas.");
    private static final Setting<Long> OVERLOAD_MS = DECLARED.addDynamic(
            "balancer.overload.ms",
            longFrom(0),
            "120000",
            "How long a broker must stay overloaded before it sheds load.");
    private static final Setting<Long> OVERLOAD_FLOOR = DECLARED.addDynamic(
            "balancer.overload.min.bytes.per.second",
            longFrom(0),
            "10485760",
            "A broker with less traffic is never overloaded.");
    private static final Setting<Long> REPAIR_DELAY_MS = DECLARED.addDynamic(
            "repair.delay.ms",
            longFrom(-1),
            "900000",
            "How long a broker is gone before its replicas are rebuilt elsewhere; -1 for never.");
    private static final Setting<Integer> REPAIR_MAX_DOWN_PERCENT = DECLARED.addDynamic(
            "repair.max.down.percent",
            intBetween(0, 100),
            "40",
            "Repair is paused while a larger share of the brokers is down.");

    static {
        for (String side : List.of("leader", "follower")) {
            DECLARED.addDynamic(
                    side + ".replication.throttled.rate",
                    longFrom(1),
                    UNLIMITED,
                    "Bytes a second for the replicas in `" + side
                            + ".replication.throttled.replicas`. Only a dynamic value takes effect.");
        }
    }

    private BalancerSettings() {}

    public static BalanceSettings of(NodeConfig config) {
        long repairDelayMs = config.get(REPAIR_DELAY_MS);
        return new BalanceSettings(
                config.get(ENABLE),
                config.get(MOVES_LEADERS),
                TimeUnit.SECONDS.toMillis(config.get(LEADER_CHECK_SECONDS)),
                config.get(STABLE_MS),
                config.get(MOVES_PER_BROKER),
                config.get(MAX_DISK_PERCENT),
                config.get(OVERLOAD_MS),
                config.get(OVERLOAD_FLOOR),
                repairDelayMs < 0 ? Long.MAX_VALUE : repairDelayMs,
                config.get(REPAIR_MAX_DOWN_PERCENT));
    }
}
