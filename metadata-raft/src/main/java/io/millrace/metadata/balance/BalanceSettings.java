package io.millrace.metadata.balance;

/** The settings of the balancer and of repair, as the manual describes them. The largest long stands for never. */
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
