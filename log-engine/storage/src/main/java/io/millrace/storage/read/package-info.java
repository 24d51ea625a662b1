/** Internal: reads from a log's segments: leases on mapped batches, searches by timestamp, and aborted transactions. */
@NullMarked
package io.millrace.storage.read;

import org.jspecify.annotations.NullMarked;
