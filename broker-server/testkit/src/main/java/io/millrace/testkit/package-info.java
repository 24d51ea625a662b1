/**
 * Starts real nodes inside a test's JVM.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.testkit;

import org.jspecify.annotations.NullMarked;
