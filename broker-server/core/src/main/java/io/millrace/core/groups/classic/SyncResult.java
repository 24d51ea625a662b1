package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;

/** What the leader of a classic group gave a member. */
public record SyncResult(String protocolType, String protocol, ByteString assignment) {}
