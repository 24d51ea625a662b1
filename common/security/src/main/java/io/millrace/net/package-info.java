/**
 * Internal: host name lookups, the frame size and safe shutdown of gRPC channels, and a rate limit for log lines, for
 * clients and nodes alike.
 */
@NullMarked
package io.millrace.net;

import org.jspecify.annotations.NullMarked;
