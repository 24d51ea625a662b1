/** The public gRPC API: messages and stubs generated from the millrace.v1 files, and the names of its trailers. */
@NullMarked
package io.millrace.v1;

import org.jspecify.annotations.NullMarked;
