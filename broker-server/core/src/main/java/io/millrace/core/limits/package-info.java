/** Internal: bounds on the time and memory that clients can make a broker spend. */
@NullMarked
package io.millrace.core.limits;

import org.jspecify.annotations.NullMarked;
