/** A link's client of its source, in the Kafka protocol. Internal: may change in any release. */
@NullMarked
package io.millrace.kafka.source;

import org.jspecify.annotations.NullMarked;
