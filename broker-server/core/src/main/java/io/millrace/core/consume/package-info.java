/** Internal: the consumer that a broker runs for a client of the Consume call. */
@NullMarked
package io.millrace.core.consume;

import org.jspecify.annotations.NullMarked;
