/** How the clients reach a cluster. Internal: may change in any release. */
@NullMarked
package io.millrace.client.internal;

import org.jspecify.annotations.NullMarked;
