/** Internal: handlers of the Kafka APIs that administer topics, configs, replicas and the metadata quorum. */
@NullMarked
package io.millrace.kafka.apis.admin;

import org.jspecify.annotations.NullMarked;
