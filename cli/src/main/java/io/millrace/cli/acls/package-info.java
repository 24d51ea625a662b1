/** kafka-acls.sh. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.acls;

import org.jspecify.annotations.NullMarked;
