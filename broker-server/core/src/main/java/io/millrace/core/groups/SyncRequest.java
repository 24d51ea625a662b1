package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A classic member's request for its assignment. The protocol and its type are checked if they are given.
 *
 * @param assignments by member id; only the leader's count
 */
public record SyncRequest(
        Membership member,
        @Nullable String protocolType,
        @Nullable String protocol,
        Map<String, ByteString> assignments) {}
