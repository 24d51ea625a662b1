/** Writes support bundles. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.support;

import org.jspecify.annotations.NullMarked;
