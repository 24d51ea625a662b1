/** Internal: the calls of millrace.v1 that any broker answers by routing them. Their messages also travel between brokers. */
@NullMarked
package io.millrace.core.routing.v1;

import org.jspecify.annotations.NullMarked;
