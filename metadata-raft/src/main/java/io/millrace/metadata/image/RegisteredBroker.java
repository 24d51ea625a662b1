package io.millrace.metadata.image;

import io.millrace.common.Address;
import org.jspecify.annotations.Nullable;

/**
 * A registered broker.
 *
 * @param epoch the broker epoch, which identifies one process: it rises with every registration
 * @param draining whether its replicas are to be reassigned to other brokers
 * @param cordoned whether all its log directories are cordoned (KIP-1066): it keeps its replicas, and gets no more
 */
public record RegisteredBroker(
        BrokerRegistration registration, long epoch, State state, boolean draining, boolean cordoned) {
    /** Only an active broker leads or is in an ISR. Stored by name. */
    public enum State {
        FENCED,
        ACTIVE,
        /** It has completed a controlled shutdown, and stays fenced until it registers again. */
        STOPPED
    }

    public int id() {
        return registration.brokerId();
    }

    public @Nullable String rack() {
        return registration.rack();
    }

    /** The broker's advertised address on a listener, if it has that listener. */
    public @Nullable Address endpoint(String listenerName) {
        return registration.endpoints().get(listenerName);
    }

    public boolean isActive() {
        return state == State.ACTIVE;
    }

    public RegisteredBroker withState(State newState) {
        return new RegisteredBroker(registration, epoch, newState, draining, cordoned);
    }

    public RegisteredBroker withDraining(boolean nowDraining) {
        return new RegisteredBroker(registration, epoch, state, nowDraining, cordoned);
    }

    public RegisteredBroker withCordoned(boolean nowCordoned) {
        return new RegisteredBroker(registration, epoch, state, draining, nowCordoned);
    }

    /** Whether new replicas may be placed on it. */
    public boolean takesReplicas() {
        return !draining && !cordoned;
    }
}
