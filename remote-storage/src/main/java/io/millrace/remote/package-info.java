/**
 * Segments in the object store: their names, their format, and how they are uploaded and read. Start reading at
 * {@link io.millrace.remote.RemoteStorage}.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.remote;

import org.jspecify.annotations.NullMarked;
