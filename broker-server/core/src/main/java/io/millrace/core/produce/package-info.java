/** Internal: validates batches and appends them to the partitions that this broker leads. */
@NullMarked
package io.millrace.core.produce;

import org.jspecify.annotations.NullMarked;
