/**
 * One process's worth of Millrace: its storage, threads and listeners, and how they start and stop.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.node;

import org.jspecify.annotations.NullMarked;
