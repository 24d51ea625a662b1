/**
 * kafka-features.sh, and the flags that name Kafka's features.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.cli.features;

import org.jspecify.annotations.NullMarked;
