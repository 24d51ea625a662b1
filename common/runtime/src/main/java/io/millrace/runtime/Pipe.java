package io.millrace.runtime;

import java.util.function.Consumer;

/**
 * One direction of an ordered stream of messages. Closing either direction ends both, and messages in flight may then
 * be lost. Sending to a closed pipe does nothing.
 */
public interface Pipe<T> {
    /** A pipe to another node has copied the message's bytes by the time that this returns. */
    void send(T message);

    void close();

    /** The receiving end, whose handlers run on the loop whichever thread delivers. */
    static <T> Pipe<T> into(Loop loop, Consumer<T> onMessage, Runnable onClose) {
        return new Pipe<>() {
            @Override
            public void send(T message) {
                loop.execute(() -> onMessage.accept(message));
            }

            @Override
            public void close() {
                loop.execute(onClose);
            }
        };
    }
}
