/** Internal: read-only views of segments and side files, for the tool that dumps logs. */
@NullMarked
package io.millrace.storage.inspect;

import org.jspecify.annotations.NullMarked;
