/** What the producer, the consumer and the admin client share. */
@NullMarked
package io.millrace.client;

import org.jspecify.annotations.NullMarked;
