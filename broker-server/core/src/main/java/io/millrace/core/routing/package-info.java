/** Internal: takes a call to a partition's leader or a coordinator, and follows it through elections. */
@NullMarked
package io.millrace.core.routing;

import org.jspecify.annotations.NullMarked;
