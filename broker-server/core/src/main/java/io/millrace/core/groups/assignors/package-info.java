/**
 * The assignors with which the coordinator divides partitions among the members of a consumer group.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.groups.assignors;

import org.jspecify.annotations.NullMarked;
