/** Internal: A node's listeners: accepting connections, limiting them, and passing each to the front end of its protocol. */
@NullMarked
package io.millrace.node.listener;

import org.jspecify.annotations.NullMarked;
