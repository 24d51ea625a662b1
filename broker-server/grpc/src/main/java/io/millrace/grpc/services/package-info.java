/** Internal: the services of millrace.v1, which translate between its messages and the core. */
@NullMarked
package io.millrace.grpc.services;

import org.jspecify.annotations.NullMarked;
