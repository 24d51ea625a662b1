/** Manages a cluster. Start at {@link io.millrace.client.admin.Admin}. */
@NullMarked
package io.millrace.client.admin;

import org.jspecify.annotations.NullMarked;
