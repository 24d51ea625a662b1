package io.millrace.kafka.apis.records;

import io.millrace.core.fetch.Isolation;

/** The isolation level field of Fetch and ListOffsets. */
final class IsolationLevels {
    private static final int READ_COMMITTED = 1;

    private IsolationLevels() {}

    static Isolation of(int level) {
        return level == READ_COMMITTED ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED;
    }
}
