/**
 * What a broker does, in no protocol's terms. Every front door calls this, and holds no rule of its own.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core;

import org.jspecify.annotations.NullMarked;
