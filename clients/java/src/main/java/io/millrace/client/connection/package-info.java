/** Reaches a cluster over gRPC, through whichever broker answers. Internal: may change in any release. */
@NullMarked
package io.millrace.client.connection;

import org.jspecify.annotations.NullMarked;
