/**
 * What protects a connection: TLS and SASL, set up from Kafka's properties, and a safe shutdown. No message or {@code
 * toString} here shows a secret.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.security;

import org.jspecify.annotations.NullMarked;
