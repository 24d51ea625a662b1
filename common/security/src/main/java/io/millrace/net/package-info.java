/** Internal: host name lookups, safe shutdown of gRPC channels and a limit on log lines about connections, for clients and nodes alike. */
@NullMarked
package io.millrace.net;

import org.jspecify.annotations.NullMarked;
