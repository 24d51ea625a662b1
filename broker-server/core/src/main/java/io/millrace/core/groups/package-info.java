/**
 * The group coordinator, and the registration of group types. Each type has a package of its own, and so have offsets.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.groups;

import org.jspecify.annotations.NullMarked;
