/** What Prometheus scrapes. Internal: may change in any release. */
@NullMarked
package io.millrace.http.metrics;

import org.jspecify.annotations.NullMarked;
