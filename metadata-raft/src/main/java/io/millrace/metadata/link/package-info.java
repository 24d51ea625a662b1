/**
 * A broker's connection to the active controller.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.link;

import org.jspecify.annotations.NullMarked;
