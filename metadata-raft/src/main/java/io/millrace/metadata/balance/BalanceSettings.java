package io.millrace.metadata.balance;

/** The settings of the balancer and of automatic repair. In a duration, {@code Long.MAX_VALUE} means never. */
public record BalanceSettings(
        boolean enabled,
        boolean movesLeaders,
        long leaderCheckMs,
        long stableMs,
        int reassignmentsPerBroker,
        int maxDiskPercent,
        long overloadMs,
        long overloadFloorRate,
        long repairDelayMs,
        int repairMaxDownPercent) {}
