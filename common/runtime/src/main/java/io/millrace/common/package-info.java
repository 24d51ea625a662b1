/**
 * Internal: base types that every part of a node shares: outcomes, error codes, addresses, ids and durable small files.
 */
@NullMarked
package io.millrace.common;

import org.jspecify.annotations.NullMarked;
