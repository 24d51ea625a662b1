/** The commands that format, start and stop nodes. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.server;

import org.jspecify.annotations.NullMarked;
