package io.millrace.system.kafka;

import java.util.UUID;
import org.apache.kafka.common.Uuid;

/** A topic's name and id. Test requests set both, and each version serialises the one that it has. */
record TestTopic(String name, Uuid id) {
    static TestTopic absent() {
        return new TestTopic("t-" + UUID.randomUUID(), Uuid.randomUuid());
    }
}
