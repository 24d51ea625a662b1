package io.millrace.client.producer;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Whom to tell what became of one record. */
record RecordCompletion(long timestampMs, @Nullable Callback callback, CompletableFuture<RecordMetadata> result) {}
