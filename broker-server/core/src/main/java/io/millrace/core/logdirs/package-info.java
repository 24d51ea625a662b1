/** Internal: a broker's log directories: recovery, checkpoints, shutdown, and reports of their usage. */
@NullMarked
package io.millrace.core.logdirs;

import org.jspecify.annotations.NullMarked;
