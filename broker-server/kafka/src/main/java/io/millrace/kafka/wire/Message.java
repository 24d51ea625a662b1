package io.millrace.kafka.wire;

import java.nio.ByteBuffer;
import java.util.UUID;

/** A generated message, or a struct in one. Each also has a static {@code read(WireReader, int version)}. */
public interface Message {
    UUID ZERO_UUID = new UUID(0, 0);
    ByteBuffer NO_RECORDS = ByteBuffer.allocate(0);

    /** Fields that this version lacks are left out. */
    void write(WireWriter out, int version);
}
