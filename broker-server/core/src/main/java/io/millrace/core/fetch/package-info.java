/** Internal: reads records and looks up offsets in the partitions that this broker leads. */
@NullMarked
package io.millrace.core.fetch;

import org.jspecify.annotations.NullMarked;
