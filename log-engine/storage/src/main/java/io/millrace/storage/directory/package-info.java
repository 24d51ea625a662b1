/** Internal: the broker's log directories: which one holds each partition, their health, and their shutdown files. */
@NullMarked
package io.millrace.storage.directory;

import org.jspecify.annotations.NullMarked;
