package io.millrace.core.transactions;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.RegexCompiler;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Which transactions to list. An empty set of producer ids, an empty pattern or a negative time does not filter.
 *
 * @param runningForMs only transactions that began longer ago than this
 * @param idPattern in RE2 syntax
 */
public record TransactionFilter(
        Set<TransactionState> states, Set<Long> producerIds, long runningForMs, String idPattern) {
    /** Matching costs the length of each id times that of the pattern, and other listings wait meanwhile. */
    private static final long MAX_MATCHING_MS = 5000;

    /** Applies all filters but the pattern. */
    boolean matches(TransactionMetadata each, long nowMs) {
        return states.contains(each.state())
                && (producerIds.isEmpty()
                        || producerIds.contains(each.producer().id()))
                && (runningForMs < 0 || (each.startMs() >= 0 && nowMs - each.startMs() > runningForMs));
    }

    /** Applies the pattern. This can take seconds, so never call it on a shard. */
    Outcome<List<TransactionMetadata>> matchIds(List<TransactionMetadata> all, InstantSource clock) {
        long endMs = clock.millis() + MAX_MATCHING_MS;
        return RegexCompiler.compile(idPattern).flatMap(pattern -> {
            var found = new ArrayList<TransactionMetadata>();
            for (TransactionMetadata each : all) {
                if (clock.millis() > endMs) {
                    return Outcome.refused(
                            ErrorCode.INVALID_REGULAR_EXPRESSION,
                            "The pattern takes more than " + MAX_MATCHING_MS + " ms to match against " + all.size()
                                    + " ids.");
                }
                if (pattern.test(each.id())) {
                    found.add(each);
                }
            }
            return Outcome.ok(found);
        });
    }
}
