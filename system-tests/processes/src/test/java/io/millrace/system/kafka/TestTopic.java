package io.millrace.system.kafka;

import java.util.UUID;
import org.apache.kafka.common.Uuid;

/** Requests carry both; each version writes the one that it has. */
record TestTopic(String name, Uuid id) {
    static TestTopic absent() {
        return new TestTopic("t-" + UUID.randomUUID(), Uuid.randomUuid());
    }
}
