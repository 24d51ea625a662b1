/** Internal: a Kafka request's context and response, and the helpers that all handlers share. */
@NullMarked
package io.millrace.kafka.request;

import org.jspecify.annotations.NullMarked;
