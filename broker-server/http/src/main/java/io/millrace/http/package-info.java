/** Health and metrics over HTTP/1.1. Internal: may change in any release. */
@NullMarked
package io.millrace.http;

import org.jspecify.annotations.NullMarked;
