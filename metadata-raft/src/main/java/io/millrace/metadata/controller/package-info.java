/**
 * The controller: it makes decisions on an image, and commits their records to the metadata log.
 *
 * <p>Internal: may change in any release.
 */
@NullMarked
package io.millrace.metadata.controller;

import org.jspecify.annotations.NullMarked;
