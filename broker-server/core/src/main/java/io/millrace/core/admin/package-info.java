/** Internal: admin operations on topics, configs, replicas and the metadata quorum. */
@NullMarked
package io.millrace.core.admin;

import org.jspecify.annotations.NullMarked;
