/** Internal: reads the small text files that operators write. */
@NullMarked
package io.millrace.core.settings.files;

import org.jspecify.annotations.NullMarked;
