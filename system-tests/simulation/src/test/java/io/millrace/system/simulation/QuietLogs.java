package io.millrace.system.simulation;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;
import org.slf4j.LoggerFactory;

/**
 * Turns logging off for a property, whose thousands of histories would log gigabytes. A history that is replayed by
 * itself logs as usual.
 */
final class QuietLogs implements AroundPropertyHook {
    @Override
    public PropagationMode propagateTo() {
        return PropagationMode.ALL_DESCENDANTS;
    }

    @Override
    public PropertyExecutionResult aroundProperty(PropertyLifecycleContext context, PropertyExecutor property) {
        var logger = (Logger) LoggerFactory.getLogger("io.millrace");
        Level usual = logger.getLevel();
        logger.setLevel(Level.OFF);
        try {
            return property.execute();
        } finally {
            logger.setLevel(usual);
        }
    }
}
