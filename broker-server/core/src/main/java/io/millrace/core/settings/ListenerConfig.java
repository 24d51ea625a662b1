package io.millrace.core.settings;

import io.millrace.core.settings.types.Endpoint;

/**
 * A port that a node opens.
 *
 * @param name in upper case
 * @param bind an empty host means every interface
 * @param advertised never a wildcard; port 0 stands for the port that was bound
 */
public record ListenerConfig(String name, Endpoint bind, Endpoint advertised) {}
