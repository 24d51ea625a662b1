/** kafka-dump-log.sh. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.dump;

import org.jspecify.annotations.NullMarked;
