package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import java.util.List;

/** A classic group's generation and members: what is stored, and what an upgrade or downgrade carries over. */
public record ClassicGroupSnapshot(Generation generation, List<Member> members) {
    public record Member(String id, JoinRequest request, ByteString assignment) {}
}
