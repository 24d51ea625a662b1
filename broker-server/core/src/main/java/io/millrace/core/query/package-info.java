/** Internal: gathers, from all brokers, what the metrics and the console show. */
@NullMarked
package io.millrace.core.query;

import org.jspecify.annotations.NullMarked;
