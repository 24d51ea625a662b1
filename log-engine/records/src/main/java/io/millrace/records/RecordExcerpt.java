package io.millrace.records;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The start of a record's key and value, and of its first headers. */
public record RecordExcerpt(@Nullable Field key, @Nullable Field value, List<HeaderExcerpt> headers, int headerCount) {
    /** The length is that of the whole field. */
    public record Field(ByteBuffer start, int length) {}

    public record HeaderExcerpt(Field key, @Nullable Field value) {}
}
