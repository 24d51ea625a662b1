package io.millrace.core.call;

/** The sending side of a streaming call, as its front end offers it. Use it only on the call's loop. */
public interface ResponseStream<T> {
    /** False while the client is behind with reading, or is throttled. */
    boolean isReady();

    /** Runs the task whenever {@link #isReady} turns true. */
    void onReady(Runnable task);

    /** Encodes the response before it returns, and keeps no reference to it: its bytes may be in a log's mapping. */
    void send(T response);
}
