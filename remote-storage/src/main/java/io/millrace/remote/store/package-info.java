/**
 * The seam to an object store, and its two back ends: S3, and a mounted directory.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.remote.store;

import org.jspecify.annotations.NullMarked;
