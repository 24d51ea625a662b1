/** Internal: consumer groups (KIP-848), in which the coordinator assigns the partitions. */
@NullMarked
package io.millrace.core.groups.consumer;

import org.jspecify.annotations.NullMarked;
