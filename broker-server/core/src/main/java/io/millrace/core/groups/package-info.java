/**
 * Consumer groups and their committed offsets. In a classic group a member assigns the partitions; under the consumer
 * protocol (KIP-848) the coordinator does.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.groups;

import org.jspecify.annotations.NullMarked;
