/** Internal: implements the runtime interfaces with Netty threads, sockets and gRPC streams. */
@NullMarked
package io.millrace.runtime.net;

import org.jspecify.annotations.NullMarked;
