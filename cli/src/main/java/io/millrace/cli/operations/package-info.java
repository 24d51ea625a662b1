/** The commands that balance, drain and examine a cluster. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.operations;

import org.jspecify.annotations.NullMarked;
