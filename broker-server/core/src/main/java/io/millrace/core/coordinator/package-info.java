/**
 * Runs state machines whose state is a compacted internal topic. The leader of a partition loads it, changes its
 * state and its log in one step, and answers when the log has committed.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.coordinator;

import org.jspecify.annotations.NullMarked;
