/**
 * Backups: cuts of the whole cluster in the object store, and restoring from them. Start reading at
 * {@link io.millrace.core.backup.CutAttempt} and {@link io.millrace.core.backup.RestoreDriver}.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.backup;

import org.jspecify.annotations.NullMarked;
