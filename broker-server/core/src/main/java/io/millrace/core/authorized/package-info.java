/**
 * What the Kafka and HTTP front ends call for metadata, records, groups, transactions and metrics.
 *
 * <p>Each operation checks the caller's {@code Permissions} before it looks a resource up, and leaves what the caller may
 * not see out of its result. The classes behind these facades check nothing.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.authorized;

import org.jspecify.annotations.NullMarked;
