package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.image.AccessCodec;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.proto.ChangeAccess;
import io.millrace.metadata.proto.StoredRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.stream.Stream;

/** Changes ACLs, credentials and quotas. Their number is limited, since every broker holds all in its heap. */
final class AccessDecisions {
    static final int MAX_OF_EACH = 100_000;

    private AccessDecisions() {}

    static Outcome<Done> change(MetadataDraft draft, ChangeAccess request) {
        var records = new ArrayList<MetadataRecord>();
        AccessImage after = draft.image().access();
        for (StoredRecord stored : request.getRecordsList()) {
            try {
                AccessRecord record = AccessCodec.load(stored);
                after = record.applyTo(after);
                records.add(record);
            } catch (IOException e) {
                return Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "The controller runs an older release.");
            }
        }
        if (Stream.of(
                        after.acls().size(),
                        after.credentials().size(),
                        after.quotas().size())
                .anyMatch(count -> count > MAX_OF_EACH)) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "A cluster holds at most " + MAX_OF_EACH + " each of ACLs, credentials and quotas.");
        }
        return MetadataHeapLimits.checkAccess(draft.image(), after).map(fits -> {
            draft.addAll(records);
            return Done.DONE;
        });
    }
}
