/**
 * The clock and the network as state machines see them, and their real implementations. A simulation supplies others.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.runtime;

import org.jspecify.annotations.NullMarked;
