/** What a link asks of its source, whatever carries the requests. Internal: may change in any release. */
@NullMarked
package io.millrace.core.link.source;

import org.jspecify.annotations.NullMarked;
