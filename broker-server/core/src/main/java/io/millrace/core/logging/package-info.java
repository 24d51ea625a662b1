/** What the audit log and the request log share, the request log itself, and the seam to the logging library. */
@NullMarked
package io.millrace.core.logging;

import org.jspecify.annotations.NullMarked;
