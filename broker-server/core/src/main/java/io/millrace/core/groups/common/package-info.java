/** Internal: what all group types share: the group interface, member identities, states and record keys. */
@NullMarked
package io.millrace.core.groups.common;

import org.jspecify.annotations.NullMarked;
