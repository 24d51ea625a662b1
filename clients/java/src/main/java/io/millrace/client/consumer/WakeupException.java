package io.millrace.client.consumer;

/** Ends a poll after {@link Consumer#wakeup}. No record is lost by it. */
public final class WakeupException extends RuntimeException {
    WakeupException() {
        super("The consumer was woken");
    }
}
