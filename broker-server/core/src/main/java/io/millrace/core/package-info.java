/**
 * The wiring of a broker. The sub-packages hold all that a broker does, including authorization; the front ends only
 * translate their protocols.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core;

import org.jspecify.annotations.NullMarked;
