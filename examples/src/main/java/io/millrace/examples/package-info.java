/** Programs that use the Java client. Each stands alone, so it can be copied or run from its source. */
@NullMarked
package io.millrace.examples;

import org.jspecify.annotations.NullMarked;
