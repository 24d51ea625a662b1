/** Internal: what every gRPC call needs: its shard, its memory charges, its parsing and its status. */
@NullMarked
package io.millrace.grpc.call;

import org.jspecify.annotations.NullMarked;
