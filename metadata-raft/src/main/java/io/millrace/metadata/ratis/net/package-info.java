/**
 * Internal: the controller listener and name lookups, written against the copies of gRPC and Netty that Ratis shades.
 */
@NullMarked
package io.millrace.metadata.ratis.net;

import org.jspecify.annotations.NullMarked;
