package io.millrace.kafka.apis.share;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.Acknowledgement;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects the acknowledgement batches of a ShareFetch or ShareAcknowledge. One that is malformed fails its partition. */
final class AcknowledgementBatches {
    private static final List<AcknowledgeType> TYPES = AcknowledgeType.byCode();

    private final boolean mayRenew;
    private final Map<PartitionId, Outcome<List<Acknowledgement>>> byPartition = new LinkedHashMap<>();

    /** {@code mayRenew} is the request's IsRenewAck. */
    AcknowledgementBatches(boolean mayRenew) {
        this.mayRenew = mayRenew;
    }

    /** A batch has one type for all its offsets, or one for each. */
    void add(PartitionId partition, long firstOffset, long lastOffset, List<Byte> codes) {
        Outcome<List<Acknowledgement>> known =
                byPartition.computeIfAbsent(partition, first -> Outcome.ok(new ArrayList<>()));
        if (known.isOk()) {
            byPartition.put(
                    partition,
                    check(firstOffset, lastOffset, codes, known.value()).map(valid -> {
                        int runStart = 0;
                        for (int index = 1; index <= codes.size(); index++) {
                            if (index == codes.size() || !codes.get(index).equals(codes.get(runStart))) {
                                long last = index == codes.size() ? lastOffset : firstOffset + index - 1;
                                known.value()
                                        .add(new Acknowledgement(
                                                firstOffset + runStart, last, TYPES.get(codes.get(runStart))));
                                runStart = index;
                            }
                        }
                        return known.value();
                    }));
        }
    }

    Map<PartitionId, Outcome<List<Acknowledgement>>> byPartition() {
        return byPartition;
    }

    private Outcome<Done> check(long firstOffset, long lastOffset, List<Byte> codes, List<Acknowledgement> before) {
        if (firstOffset < 0
                || firstOffset > lastOffset
                || (!before.isEmpty()
                        && firstOffset <= before.get(before.size() - 1).lastOffset())) {
            return invalid("Acknowledgement batches must be in order of offset, and must not overlap.");
        }
        if (codes.size() != 1 && codes.size() != lastOffset - firstOffset + 1) {
            return invalid("An acknowledgement batch has one type, or one for each of its offsets.");
        }
        for (byte code : codes) {
            if (code < 0 || code >= TYPES.size() || (TYPES.get(code) == AcknowledgeType.RENEW && !mayRenew)) {
                return invalid("This request cannot have the acknowledge type " + code + ".");
            }
        }
        return Done.OK;
    }

    private static Outcome<Done> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
