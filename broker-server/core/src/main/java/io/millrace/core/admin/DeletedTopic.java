package io.millrace.core.admin;

import java.util.UUID;

/** A deleted topic. If a controller failover lost the first response, only what the caller named is filled in. */
public record DeletedTopic(UUID id, String name) {}
