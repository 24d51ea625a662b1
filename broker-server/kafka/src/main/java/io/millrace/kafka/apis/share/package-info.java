/** The APIs of share groups (KIP-932). */
@NullMarked
package io.millrace.kafka.apis.share;

import org.jspecify.annotations.NullMarked;
