package io.millrace.metadata.link;

/** The controller has refused this broker's registration, or has removed it. The message says why. */
public final class RegistrationRejectedException extends RuntimeException {
    RegistrationRejectedException(String reason) {
        super("The controller rejected this broker: " + reason);
    }
}
