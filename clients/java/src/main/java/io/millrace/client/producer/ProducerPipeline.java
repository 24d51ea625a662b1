package io.millrace.client.producer;

import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.internal.TopicLookup;

/** Wires the accumulator, the sender and the callback thread together. Thread-safe. */
final class ProducerPipeline implements RecordAccumulator.Listener {
    final ClusterClient link;
    final TopicLookup topics;
    final RecordAccumulator accumulator;
    final CallbackExecutor callbacks;

    private final Sender sender;

    ProducerPipeline(CommonClientSettings commonClientSettings, ProducerSettings settings, Callback observer) {
        link = new ClusterClient(commonClientSettings);
        topics = new TopicLookup(link);
        accumulator = new RecordAccumulator(settings, this);
        callbacks = new CallbackExecutor(accumulator, observer);
        sender = new Sender(link, settings, accumulator, callbacks);
        link.onMetadata(this::onMetadata);
        sender.start();
    }

    @Override
    public void onOpened(ProducerBatch batch) {
        link.post(() -> sender.add(batch));
    }

    @Override
    public void onFull(ProducerBatch batch) {
        link.post(() -> sender.makeDue(batch));
    }

    @Override
    public void skipLinger() {
        link.post(sender::skipLinger);
    }

    void startEpoch(ProducerIdAndEpoch epoch) {
        link.post(() -> sender.startEpoch(epoch));
    }

    /** The accumulator must be rejecting appends, or a record could be added after the others have failed. */
    void failAll(String reason) {
        link.post(() -> sender.failAll(reason));
    }

    void requireMayWait() {
        if (callbacks.isCurrentThread()) {
            throw new IllegalStateException("A callback cannot wait for records, since their callbacks wait for it");
        }
    }

    void flush() {
        requireMayWait();
        ClientFutures.await(accumulator.flush());
    }

    /** Fails what is unfinished, and ends the threads. The accumulator must be closed. */
    void close() {
        link.post(() -> {
            sender.failAll("The producer was closed");
            callbacks.close();
        });
        link.close();
    }

    private void onMetadata() {
        topics.onMetadata();
        sender.wakeAll();
    }
}
