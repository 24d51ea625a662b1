package io.millrace.kafka.wire;

import io.netty.channel.DefaultFileRegion;
import java.nio.channels.FileChannel;

/** Records that go from their segment to the socket by {@code sendfile}. Netty's own class would close the file. */
public final class SegmentRegion extends DefaultFileRegion {
    public SegmentRegion(FileChannel file, long position, int bytes) {
        super(file, position, bytes);
    }

    @Override
    protected void deallocate() {}
}
