/**
 * The one security model behind every door: who a caller is, what it may do, and how fast.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.security;

import org.jspecify.annotations.NullMarked;
