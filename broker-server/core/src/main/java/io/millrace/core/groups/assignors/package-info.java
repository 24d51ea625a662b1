/**
 * How the coordinator shares partitions out among the members of a group.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.groups.assignors;

import org.jspecify.annotations.NullMarked;
