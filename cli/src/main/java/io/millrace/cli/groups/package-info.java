/** The tools for consumer groups and share groups. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.groups;

import org.jspecify.annotations.NullMarked;
