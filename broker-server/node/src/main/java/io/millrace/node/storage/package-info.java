/** Internal: a node's directories: formatting, identity, locks and the files that the node keeps beside the logs. */
@NullMarked
package io.millrace.node.storage;

import org.jspecify.annotations.NullMarked;
