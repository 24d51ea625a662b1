/**
 * Internal: everything that relies on private members or undocumented files of Ratis. Review it with each Ratis
 * upgrade.
 */
@NullMarked
package io.millrace.metadata.ratis.internal;

import org.jspecify.annotations.NullMarked;
