package io.millrace.core.backup;

import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.BackupState.Cut;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Which cuts are kept: the newest ones, and of the older ones the first of each hour, then of each day. */
final class CutRetention {
    /** A day of them, at the default interval. */
    private static final int NEWEST = 288;

    private static final long HOUR_MS = TimeUnit.HOURS.toMillis(1);
    private static final long DAY_MS = TimeUnit.DAYS.toMillis(1);
    private static final long HOURLY_FOR_MS = 7 * DAY_MS;

    private CutRetention() {}

    /** Call it between cuts. While backups are on, the latest is kept whatever its age. */
    static List<Cut> kept(BackupState backups, long retentionMs, long nowMs) {
        List<Cut> complete = backups.cuts().stream().filter(Cut::isComplete).toList();
        long latestId = backups.latest().map(Cut::id).orElse(-1L);
        var periods = new HashSet<Long>();
        var kept = new ArrayList<Cut>();
        for (int at = 0; at < complete.size(); at++) {
            Cut cut = complete.get(at);
            long ageMs = nowMs - cut.id();
            long periodMs = ageMs < HOURLY_FOR_MS ? HOUR_MS : DAY_MS;
            boolean isFirstOfPeriod = periods.add(cut.id() - cut.id() % periodMs);
            if ((ageMs < retentionMs && (isFirstOfPeriod || complete.size() - at <= NEWEST))
                    || (cut.id() == latestId && backups.isEnabled())) {
                kept.add(cut);
            }
        }
        // The manifest of an incomplete cut may still arrive, and would then be the latest that a restore finds.
        List<Cut> incomplete = backups.cuts().stream()
                .filter(cut -> cut.id() > latestId && (backups.isEnabled() || nowMs - cut.id() < retentionMs))
                .toList();
        kept.addAll(incomplete.subList(Math.max(0, incomplete.size() - NEWEST), incomplete.size()));
        return kept;
    }
}
