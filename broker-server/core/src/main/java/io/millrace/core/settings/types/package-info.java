/** Internal: the type of a setting: its key, the values that it takes, and how clients see and edit it. */
@NullMarked
package io.millrace.core.settings.types;

import org.jspecify.annotations.NullMarked;
