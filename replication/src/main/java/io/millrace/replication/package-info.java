/**
 * A broker's replicas: each partition's leader or follower, and the standing fetch between them.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.replication;

import org.jspecify.annotations.NullMarked;
