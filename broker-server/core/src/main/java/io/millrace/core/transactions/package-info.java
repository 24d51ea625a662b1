/**
 * Transactions. The coordinator decides each one's fate and has markers written; a partition's leader lets a producer
 * in only once the coordinator knows of the partition, so that no transaction is left without its marker.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.transactions;

import org.jspecify.annotations.NullMarked;
