/**
 * Transactions. The coordinator decides each outcome and has markers written. A partition leader accepts a
 * transactional write only once the coordinator knows of the partition, so that no transaction is left without its
 * marker.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.transactions;

import org.jspecify.annotations.NullMarked;
