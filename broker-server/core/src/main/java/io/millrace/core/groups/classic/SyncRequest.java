package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.core.groups.common.MemberIdentity;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A SyncGroup request. The protocol and its type are checked if they are given.
 *
 * @param assignments by member id; ignored unless the leader sends them
 */
public record SyncRequest(
        MemberIdentity member,
        @Nullable String protocolType,
        @Nullable String protocol,
        Map<String, ByteString> assignments) {}
