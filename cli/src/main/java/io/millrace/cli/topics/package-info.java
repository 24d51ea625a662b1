/** The topics command. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.topics;

import org.jspecify.annotations.NullMarked;
