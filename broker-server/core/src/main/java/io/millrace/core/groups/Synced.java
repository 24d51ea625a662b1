package io.millrace.core.groups;

import com.google.protobuf.ByteString;

/** What the leader of a classic group gave a member. */
public record Synced(String protocolType, String protocol, ByteString assignment) {}
