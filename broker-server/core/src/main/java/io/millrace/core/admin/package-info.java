/**
 * Admin operations on topics, configs, replicas, log directories and the metadata quorum.
 *
 * <p>Each public method of an {@code *Admin} class checks the caller's {@code Permissions} first. A parameter of type
 * {@code Outcome} is an argument that a front end may have failed to decode: a denial takes precedence over that error.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.core.admin;

import org.jspecify.annotations.NullMarked;
