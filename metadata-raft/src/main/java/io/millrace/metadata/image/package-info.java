/**
 * The cluster's metadata as an immutable image, the records that change it, and their stored form.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.image;

import org.jspecify.annotations.NullMarked;
