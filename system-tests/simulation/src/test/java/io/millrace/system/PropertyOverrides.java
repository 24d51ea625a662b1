package io.millrace.system;

import java.util.Optional;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/** Lets {@code -Dhistories}, {@code -Dseed} and {@code -Dshrinking} override what a property asks for. */
public final class PropertyOverrides implements AroundPropertyHook {
    @Override
    public PropertyExecutionResult aroundProperty(PropertyLifecycleContext context, PropertyExecutor property) {
        requested("histories").map(Integer::valueOf).ifPresent(context.attributes()::setTries);
        requested("seed").ifPresent(context.attributes()::setSeed);
        requested("shrinking").map(ShrinkingMode::valueOf).ifPresent(context.attributes()::setShrinking);
        return property.execute();
    }

    private static Optional<String> requested(String name) {
        return Optional.ofNullable(System.getProperty(name)).filter(value -> !value.isEmpty());
    }
}
