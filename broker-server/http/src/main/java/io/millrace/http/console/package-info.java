/** The JSON that the console's pages read. Internal: may change in any release. */
@NullMarked
package io.millrace.http.console;

import org.jspecify.annotations.NullMarked;
