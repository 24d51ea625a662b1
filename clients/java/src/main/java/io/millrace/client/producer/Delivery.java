package io.millrace.client.producer;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Whom to tell what became of one record. */
record Delivery(long timestampMs, @Nullable Callback callback, CompletableFuture<RecordMetadata> result) {}
