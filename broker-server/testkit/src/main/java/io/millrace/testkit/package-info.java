/**
 * Runs real nodes inside this JVM, for {@link io.millrace.embedded} and for Millrace's own tests.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.testkit;

import org.jspecify.annotations.NullMarked;
