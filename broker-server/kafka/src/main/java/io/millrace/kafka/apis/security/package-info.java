/** Internal: handlers of the Kafka APIs for ACLs, SCRAM credentials and client quotas. */
@NullMarked
package io.millrace.kafka.apis.security;

import org.jspecify.annotations.NullMarked;
