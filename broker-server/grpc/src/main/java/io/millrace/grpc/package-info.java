/** Internal: the gRPC front end, which serves millrace.v1 from the core. */
@NullMarked
package io.millrace.grpc;

import org.jspecify.annotations.NullMarked;
