/**
 * Internal: what the steps of formatting and starting a node share: the configured voters, errors for the operator, and
 * resources to close.
 */
@NullMarked
package io.millrace.node.startup;

import org.jspecify.annotations.NullMarked;
