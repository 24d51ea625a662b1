/** kafka-get-offsets.sh and kafka-delete-records.sh. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.offsets;

import org.jspecify.annotations.NullMarked;
