package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;

/** A SyncGroup response. */
public record SyncResult(String protocolType, String protocol, ByteString assignment) {}
