/** Kafka connections: frames in, replies out in order. Internal: may change in any release. */
@NullMarked
package io.millrace.kafka;

import org.jspecify.annotations.NullMarked;
