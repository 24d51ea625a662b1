/**
 * A broker's replicas: each partition's leader or follower, and the replication streams between them. Start reading at
 * {@link io.millrace.replication.Replica} and {@link io.millrace.replication.Leader}.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.replication;

import org.jspecify.annotations.NullMarked;
