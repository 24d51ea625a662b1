package io.millrace.client.consumer;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientLog;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** The first failure of each partition's settlements that no commit has reported yet. Thread-safe. */
final class SettlementFailures {
    private final Map<TopicPartition, MillraceException> failures = new TreeMap<>();

    /** Also logs it, for an application that never commits. */
    synchronized void add(TopicPartition partition, MillraceException failure) {
        if (failures.putIfAbsent(partition, failure) == null) {
            ClientLog.warn("Settled records of " + partition + " may come again: " + failure.getMessage());
        }
    }

    synchronized Map<TopicPartition, MillraceException> take() {
        var taken = new TreeMap<>(failures);
        failures.clear();
        return Collections.unmodifiableMap(taken);
    }
}
