/** Internal: handlers of the Kafka APIs for consumer groups and their offsets. */
@NullMarked
package io.millrace.kafka.apis.groups;

import org.jspecify.annotations.NullMarked;
