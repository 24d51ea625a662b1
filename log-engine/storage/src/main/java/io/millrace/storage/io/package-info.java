/**
 * Internal: file access for the log engine: the Disk seam, memory mappings, file names and the envelope of side files.
 */
@NullMarked
package io.millrace.storage.io;

import org.jspecify.annotations.NullMarked;
