/** A live cluster, shown as the tree that Kafka kept in ZooKeeper. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.shell;

import org.jspecify.annotations.NullMarked;
