/** Internal: checks of the cluster's health, and of whether a node can safely be stopped or removed. */
@NullMarked
package io.millrace.core.health;

import org.jspecify.annotations.NullMarked;
