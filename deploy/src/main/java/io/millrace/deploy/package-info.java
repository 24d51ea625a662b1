/** A step of the build. It is not part of the distribution. */
@NullMarked
package io.millrace.deploy;

import org.jspecify.annotations.NullMarked;
