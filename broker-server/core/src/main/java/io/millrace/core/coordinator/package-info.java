/**
 * Runs coordinators: state machines whose state is stored in a compacted internal topic. The leader of a partition
 * loads the state, changes it and appends to the log in one step, and responds once the records have committed.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.coordinator;

import org.jspecify.annotations.NullMarked;
