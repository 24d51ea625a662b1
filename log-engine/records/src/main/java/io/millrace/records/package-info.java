/**
 * Record batch format v2: reading in place, building, validating and compressing. Internal: may change in any release.
 */
@NullMarked
package io.millrace.records;

import org.jspecify.annotations.NullMarked;
