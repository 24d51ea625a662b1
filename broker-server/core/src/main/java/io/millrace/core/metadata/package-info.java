/** Internal: a broker's read-only view of the cluster's metadata and of its settings, and its client of the controller. */
@NullMarked
package io.millrace.core.metadata;

import org.jspecify.annotations.NullMarked;
