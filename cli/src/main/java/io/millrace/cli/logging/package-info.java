/** Sets up Logback in code, which starts faster than reading XML. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.logging;

import org.jspecify.annotations.NullMarked;
