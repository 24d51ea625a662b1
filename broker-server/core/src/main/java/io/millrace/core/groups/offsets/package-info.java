/** Internal: committed offsets, including those of open transactions. */
@NullMarked
package io.millrace.core.groups.offsets;

import org.jspecify.annotations.NullMarked;
