/** Every setting, declared once, and the reading and checking of their values. Internal: may change in any release. */
@NullMarked
package io.millrace.core.settings;

import org.jspecify.annotations.NullMarked;
