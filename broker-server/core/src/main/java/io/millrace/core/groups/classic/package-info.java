/** Internal: classic groups (JoinGroup and SyncGroup), in which one member assigns the partitions. */
@NullMarked
package io.millrace.core.groups.classic;

import org.jspecify.annotations.NullMarked;
