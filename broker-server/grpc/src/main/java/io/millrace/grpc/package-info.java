/** Serves millrace.v1 from the core, and forwards to partitions' leaders. Internal: may change in any release. */
@NullMarked
package io.millrace.grpc;

import org.jspecify.annotations.NullMarked;
