/** The Kafka protocol's primitive types, for the generated messages. Internal: may change in any release. */
@NullMarked
package io.millrace.kafka.wire;

import org.jspecify.annotations.NullMarked;
