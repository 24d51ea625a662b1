/** The entry point of every command. Internal: may change in any release. */
@NullMarked
package io.millrace.cli;

import org.jspecify.annotations.NullMarked;
