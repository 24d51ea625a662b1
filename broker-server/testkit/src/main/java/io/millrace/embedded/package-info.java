/** Real Millrace nodes inside your program or its tests. This package is public API. */
@NullMarked
package io.millrace.embedded;

import org.jspecify.annotations.NullMarked;
