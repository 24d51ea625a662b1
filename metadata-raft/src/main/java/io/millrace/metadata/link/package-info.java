/**
 * A broker's link to the active controller.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.link;

import org.jspecify.annotations.NullMarked;
