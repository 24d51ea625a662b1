/** Internal: authentication, readiness, quotas and metrics, in front of the services. */
@NullMarked
package io.millrace.grpc.interceptors;

import org.jspecify.annotations.NullMarked;
