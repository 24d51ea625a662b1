/**
 * Internal: a node's listeners, which accept connections, limit them, and pass each to the front end of its protocol.
 */
@NullMarked
package io.millrace.node.listener;

import org.jspecify.annotations.NullMarked;
