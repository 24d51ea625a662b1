/** The calls of millrace.v1.QueueService: the share group member behind a Receive call, a queue's offsets, and redrive. */
@NullMarked
package io.millrace.core.queue;

import org.jspecify.annotations.NullMarked;
