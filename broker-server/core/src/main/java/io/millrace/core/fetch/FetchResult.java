package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;

/** One partition's part of a fetch. The caller closes its records. */
public record FetchResult(PartitionId partition, Outcome<FetchedRecords> outcome) {}
