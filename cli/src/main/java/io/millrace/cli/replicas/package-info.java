/** kafka-reassign-partitions.sh, kafka-leader-election.sh and kafka-log-dirs.sh. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.replicas;

import org.jspecify.annotations.NullMarked;
