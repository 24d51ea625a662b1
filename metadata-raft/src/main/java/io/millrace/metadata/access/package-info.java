/**
 * ACLs, SCRAM credentials and client quotas, as the cluster stores them. Brokers enforce them.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.access;

import org.jspecify.annotations.NullMarked;
