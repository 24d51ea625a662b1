package io.millrace.client.producer;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One record's callback and future. */
record RecordCompletion(long timestampMs, @Nullable Callback callback, CompletableFuture<RecordMetadata> result) {}
