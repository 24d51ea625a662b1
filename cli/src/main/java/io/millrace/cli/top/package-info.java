/** The command {@code millrace top}: the cluster's busiest topics, clients and shards. */
@NullMarked
package io.millrace.cli.top;

import org.jspecify.annotations.NullMarked;
