/** What an operator asks about the cluster as a whole, and the rules for the answers. Internal: may change in any release. */
@NullMarked
package io.millrace.core.operations;

import org.jspecify.annotations.NullMarked;
