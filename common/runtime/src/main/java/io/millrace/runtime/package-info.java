/**
 * Internal: the thread, clock and network as state machines see them. A simulation supplies its own implementations.
 */
@NullMarked
package io.millrace.runtime;

import org.jspecify.annotations.NullMarked;
