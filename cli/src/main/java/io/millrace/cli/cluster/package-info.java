/** The commands that describe the brokers and the metadata quorum. Internal: may change in any release. */
@NullMarked
package io.millrace.cli.cluster;

import org.jspecify.annotations.NullMarked;
