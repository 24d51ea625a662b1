/** Share groups (KIP-932) at their coordinator: the members, and the stored state of each share-partition. */
@NullMarked
package io.millrace.core.groups.share;

import org.jspecify.annotations.NullMarked;
