/** The HTTP/1.1 front end: health checks, metrics and the console. Internal: may change in any release. */
@NullMarked
package io.millrace.http;

import org.jspecify.annotations.NullMarked;
