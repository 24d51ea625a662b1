/** Turns the Kafka protocol's JSON schemas into Java classes, at build time. Internal: may change in any release. */
@NullMarked
package io.millrace.kafka.codegen;

import org.jspecify.annotations.NullMarked;
