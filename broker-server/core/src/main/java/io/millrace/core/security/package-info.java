/**
 * Authentication, authorization and quotas, which are the same for every front end.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.security;

import org.jspecify.annotations.NullMarked;
