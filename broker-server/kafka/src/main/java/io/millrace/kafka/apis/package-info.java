/**
 * The dispatch table of the Kafka APIs. The handlers in the sub-packages translate to core and back, and hold no rules.
 * Internal: may change in any release.
 */
@NullMarked
package io.millrace.kafka.apis;

import org.jspecify.annotations.NullMarked;
