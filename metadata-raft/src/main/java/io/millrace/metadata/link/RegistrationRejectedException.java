package io.millrace.metadata.link;

/** The controller will not have this broker. The message says why. */
public final class RegistrationRejectedException extends RuntimeException {
    RegistrationRejectedException(String reason) {
        super("The controller rejected this broker: " + reason);
    }
}
