/**
 * The controller: it decides on an image, and commits what it decided to the metadata log.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.controller;

import org.jspecify.annotations.NullMarked;
