/** The console producer and consumer. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.console;

import org.jspecify.annotations.NullMarked;
