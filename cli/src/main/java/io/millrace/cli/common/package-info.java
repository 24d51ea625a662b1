/** What the commands share: failures, and the options that reach a cluster. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.common;

import org.jspecify.annotations.NullMarked;
