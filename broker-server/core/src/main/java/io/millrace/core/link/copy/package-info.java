/** A link's work on each shard: copying batches from the source, and passing writes to it. Internal: may change in any release. */
@NullMarked
package io.millrace.core.link.copy;

import org.jspecify.annotations.NullMarked;
