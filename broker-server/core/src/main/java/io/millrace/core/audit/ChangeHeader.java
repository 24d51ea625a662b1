package io.millrace.core.audit;

import io.millrace.core.logging.LogFields;
import io.millrace.core.logging.RequestSource;

/** The fields that begin a change's line, and that the changes of a folded line have in common. */
record ChangeHeader(RequestSource source, String operation, String resourceType, String outcome) {
    LogFields addTo(LogFields line) {
        return source.addTo(line.add("event", "change"))
                .add("operation", operation)
                .add("resource_type", resourceType)
                .add("outcome", outcome);
    }
}
