/**
 * The metadata log on Apache Ratis. No Ratis type leaves this package.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.ratis;

import org.jspecify.annotations.NullMarked;
