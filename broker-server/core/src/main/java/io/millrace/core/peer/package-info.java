/** Internal: the one way in which a broker calls another: an RPC, a client, a server and a transport. */
@NullMarked
package io.millrace.core.peer;

import org.jspecify.annotations.NullMarked;
