/** Internal: handlers of the Kafka APIs for idempotent and transactional producers. */
@NullMarked
package io.millrace.kafka.apis.transactions;

import org.jspecify.annotations.NullMarked;
