/** Internal: handlers of the Kafka APIs with which clients discover brokers, topics and coordinators. */
@NullMarked
package io.millrace.kafka.apis.metadata;

import org.jspecify.annotations.NullMarked;
