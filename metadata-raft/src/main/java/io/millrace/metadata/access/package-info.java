/**
 * Who may sign in, do what, and how fast, as the cluster stores it. The rules that read it are the broker's.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.access;

import org.jspecify.annotations.NullMarked;
