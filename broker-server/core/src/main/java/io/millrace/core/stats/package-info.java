/** Internal: the counters and measurements behind a node's metrics. */
@NullMarked
package io.millrace.core.stats;

import org.jspecify.annotations.NullMarked;
