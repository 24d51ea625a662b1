/** Shell completion. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.completion;

import org.jspecify.annotations.NullMarked;
