/**
 * Partition logs on disk: segments, indexes, epochs, producer state and recovery. Start reading at
 * {@link io.millrace.storage.directory.LogStore} and {@link io.millrace.storage.PartitionLog}. Internal: may change in
 * any release.
 */
@NullMarked
package io.millrace.storage;

import org.jspecify.annotations.NullMarked;
