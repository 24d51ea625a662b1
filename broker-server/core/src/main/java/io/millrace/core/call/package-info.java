/** Internal: the state of one call while it is served: its loop, deadline, memory and caller. */
@NullMarked
package io.millrace.core.call;

import org.jspecify.annotations.NullMarked;
