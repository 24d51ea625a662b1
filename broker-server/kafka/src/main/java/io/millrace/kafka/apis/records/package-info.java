/** Internal: handlers of the Kafka APIs that write, read and delete records and look up offsets. */
@NullMarked
package io.millrace.kafka.apis.records;

import org.jspecify.annotations.NullMarked;
