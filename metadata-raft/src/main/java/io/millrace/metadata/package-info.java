/**
 * The words that every part of a node shares: error codes, outcomes, addresses and ids.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata;

import org.jspecify.annotations.NullMarked;
