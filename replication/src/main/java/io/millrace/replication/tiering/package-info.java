/**
 * A leader's part in tiered storage and backups: what it uploads, what it proposes, and how consumers see both tiers.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.replication.tiering;

import org.jspecify.annotations.NullMarked;
