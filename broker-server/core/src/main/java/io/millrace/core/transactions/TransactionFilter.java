package io.millrace.core.transactions;

import io.millrace.core.coordinator.Patterns;
import io.millrace.metadata.Outcome;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Which transactions to list. No producer ids, an empty pattern or a negative time lets all through.
 *
 * @param runningForMs only those that began longer ago than this
 * @param idPattern in RE2 syntax
 */
public record TransactionFilter(
        Set<TransactionState> states, Set<Long> producerIds, long runningForMs, String idPattern) {
    Outcome<Predicate<Transaction>> compile(long nowMs) {
        return Patterns.compile(idPattern.isEmpty() ? "(?s).*" : idPattern)
                .map(pattern -> each -> states.contains(each.state())
                        && (producerIds.isEmpty()
                                || producerIds.contains(each.producer().id()))
                        && (runningForMs < 0 || (each.startMs() >= 0 && nowMs - each.startMs() > runningForMs))
                        && pattern.test(each.id()));
    }
}
