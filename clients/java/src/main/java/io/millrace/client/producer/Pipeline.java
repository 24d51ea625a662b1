package io.millrace.client.producer;

import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Futures;
import io.millrace.client.internal.LinkSettings;
import io.millrace.client.internal.TopicLookup;

/** The parts between a serialized record and its outcome, joined up. Thread-safe. */
final class Pipeline implements Accumulator.Listener {
    final ClusterLink link;
    final TopicLookup topics;
    final Accumulator accumulator;
    final Callbacks callbacks;

    private final Sender sender;

    Pipeline(LinkSettings linkSettings, ProducerSettings settings, Callback observer) {
        link = new ClusterLink(linkSettings);
        topics = new TopicLookup(link);
        accumulator = new Accumulator(settings, this);
        callbacks = new Callbacks(accumulator, observer);
        sender = new Sender(link, settings, accumulator, callbacks);
        link.onView(this::onView);
        sender.start();
    }

    @Override
    public void onOpened(Batch batch) {
        link.post(() -> sender.add(batch));
    }

    @Override
    public void onFull(Batch batch) {
        link.post(() -> sender.makeDue(batch));
    }

    @Override
    public void hurry() {
        link.post(sender::hurry);
    }

    void startEpoch(ProducerEpoch epoch) {
        link.post(() -> sender.startEpoch(epoch));
    }

    /** The accumulator must be shut, or records could slip in behind. */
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
        Futures.await(accumulator.flush());
    }

    /** Fails what is unfinished, and ends the threads. The accumulator must be closed. */
    void close() {
        link.post(() -> {
            sender.failAll("The producer was closed");
            callbacks.close();
        });
        link.close();
    }

    private void onView() {
        topics.onView();
        sender.wakeAll();
    }
}
