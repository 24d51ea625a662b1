/**
 * A leader's rules for the ISR and the high watermark, as plain state without a thread, a clock or a log.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.replication.isr;

import org.jspecify.annotations.NullMarked;
