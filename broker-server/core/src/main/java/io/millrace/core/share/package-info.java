/** Share groups (KIP-932) at a partition's leader: who holds which record, and what comes next. The groups' members and the
 * stored state are with the group coordinator. */
@NullMarked
package io.millrace.core.share;

import org.jspecify.annotations.NullMarked;
