/**
 * The metadata log on Apache Ratis. No Ratis type leaves this package and its subpackages.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.ratis;

import org.jspecify.annotations.NullMarked;
