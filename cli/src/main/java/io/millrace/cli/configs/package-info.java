/** The configs command. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.configs;

import org.jspecify.annotations.NullMarked;
