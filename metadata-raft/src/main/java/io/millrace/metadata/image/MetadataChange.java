package io.millrace.metadata.image;

import java.util.List;

/** Records that commit as one entry. They are void unless the image is still at the version they were decided on. */
public record MetadataChange(long baseVersion, List<MetadataRecord> records) {}
