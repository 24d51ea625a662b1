package io.millrace.core.admin;

import java.util.UUID;

/** A topic that is gone. If a change of controller hid the first reply, only what the caller named is filled in. */
public record DeletedTopic(UUID id, String name) {}
