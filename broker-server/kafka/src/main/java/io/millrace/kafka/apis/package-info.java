/** One handler for each Kafka API, which translates to core and back. Internal: may change in any release. */
@NullMarked
package io.millrace.kafka.apis;

import org.jspecify.annotations.NullMarked;
