/**
 * A node's broker and controller roles, their threads, and how they start and stop.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.node;

import org.jspecify.annotations.NullMarked;
