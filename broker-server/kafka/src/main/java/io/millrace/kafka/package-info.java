/**
 * The Kafka front end's connections: framing, pipelining and responses in order. Internal: may change in any release.
 */
@NullMarked
package io.millrace.kafka;

import org.jspecify.annotations.NullMarked;
