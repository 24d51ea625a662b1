/** Collects a node's part of a support bundle. Internal: may change in any release. */
@NullMarked
package io.millrace.node.diagnostics;

import org.jspecify.annotations.NullMarked;
