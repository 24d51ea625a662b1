package io.millrace.metadata.image;

import java.util.List;

/** Records that commit as one log entry. They are ignored unless the image is still at {@code baseVersion}. */
public record MetadataChange(long baseVersion, List<MetadataRecord> records) {}
