/** Internal: the state of idempotent and transactional producers in one partition (KIP-98), and its memory bound. */
@NullMarked
package io.millrace.storage.producer;

import org.jspecify.annotations.NullMarked;
