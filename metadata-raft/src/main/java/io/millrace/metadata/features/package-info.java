/**
 * Feature levels, which keep a node from writing what an older node of its cluster cannot read.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.features;

import org.jspecify.annotations.NullMarked;
