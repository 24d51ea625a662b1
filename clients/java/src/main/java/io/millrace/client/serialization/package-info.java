/** Turns keys and values into bytes and back. Start at {@link io.millrace.client.serialization.Serde}. */
@NullMarked
package io.millrace.client.serialization;

import org.jspecify.annotations.NullMarked;
