/** Links to other clusters: their administration, promotion and verification, and what they sync besides records. Internal: may change in any release. */
@NullMarked
package io.millrace.core.link;

import org.jspecify.annotations.NullMarked;
