/** The tools that measure a producer and a consumer. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.perf;

import org.jspecify.annotations.NullMarked;
