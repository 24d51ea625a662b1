/**
 * TLS, SASL and config providers for clients and nodes, configured by Kafka's properties. No message or {@code toString} here shows a
 * secret.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.security;

import org.jspecify.annotations.NullMarked;
