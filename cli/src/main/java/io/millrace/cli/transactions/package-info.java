/** kafka-transactions.sh. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.transactions;

import org.jspecify.annotations.NullMarked;
