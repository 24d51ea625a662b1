package io.millrace.core.coordinator;

/** A service whose state lives in an internal topic. The broker adds each one to its {@link CoordinatorRegistry}. */
public interface Coordinator {
    CoordinatorRuntime<?> runtime();
}
