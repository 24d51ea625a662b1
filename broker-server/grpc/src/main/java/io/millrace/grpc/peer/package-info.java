/** Internal: both ends of the gRPC transport between brokers. */
@NullMarked
package io.millrace.grpc.peer;

import org.jspecify.annotations.NullMarked;
