/** Internal: segment files with their indexes, and the scans that check, truncate and rewrite them. */
@NullMarked
package io.millrace.storage.segment;

import org.jspecify.annotations.NullMarked;
