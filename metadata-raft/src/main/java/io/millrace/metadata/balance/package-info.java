/**
 * Internal: decides where replicas and leaders should go. Start at {@link io.millrace.metadata.balance.Balancer}. It
 * reads an image and reports, and changes nothing.
 */
@NullMarked
package io.millrace.metadata.balance;

import org.jspecify.annotations.NullMarked;
