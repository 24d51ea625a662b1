package io.millrace.metadata.controller;

import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.Registration;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import org.jspecify.annotations.Nullable;

/** Whether a process may take, or keep, a broker id. */
final class Admission {
    private Admission() {}

    /**
     * Returns the objection, if there is one.
     *
     * @param holderLinked whether the process that has the id now is still connected
     */
    static @Nullable Rejection check(ClusterImage image, Hello hello, boolean holderLinked) {
        Registration applicant = Protos.registration(hello.getRegistration());
        int id = applicant.brokerId();
        Broker holder = image.broker(id);
        Broker former = image.lastKnownBroker(id);
        if (holder == null && former != null) {
            return checkReturn(former, applicant);
        }
        if (holder == null) {
            // It would take every partition that it holds for a deleted one.
            return hello.getHoldsPartitions()
                    ? lasting("the cluster's metadata has never known broker " + id + ", yet its log directories hold"
                            + " partitions; restore the metadata, or move those partitions away")
                    : null;
        }
        if (holder.registration().incarnation().equals(applicant.incarnation())) {
            return null;
        }
        if (hello.getRegistered()) {
            return lasting("another process has registered as broker " + id + "; give each node its own node.id");
        }
        // Directories are locked while in use, so whoever has the holder's has outlived it.
        boolean outlived = applicant.directoryIds().equals(holder.registration().directoryIds());
        // Everyone has to ask twice, or the late greeting of a dead process could displace its living successor.
        boolean knowsHolder = hello.getHolderEpoch() == holder.epoch();
        if (holderLinked || !knowsHolder || (holder.isActive() && !outlived)) {
            return Rejection.newBuilder()
                    .setReason("node.id " + id + " belongs to a live broker at "
                            + holder.registration().interBrokerAddress())
                    .setTemporary(true)
                    .setHolderEpoch(holder.epoch())
                    .setControllerEpoch(image.controllerEpoch())
                    .build();
        }
        return null;
    }

    /** A drained broker that its service manager starts again must not be filled again. */
    private static @Nullable Rejection checkReturn(Broker former, Registration applicant) {
        if (former.draining()
                && applicant.directoryIds().equals(former.registration().directoryIds())) {
            return lasting("broker " + former.id()
                    + " was decommissioned; to use it again, empty its log directories and format them");
        }
        return applicant.incarnation().equals(former.registration().incarnation())
                ? lasting("broker " + former.id() + " has been removed from the cluster")
                : null;
    }

    /** A quorum founded anew by the very same nodes is no rival: the earlier one cannot exist beside it. */
    static boolean isRival(VoterSet known, VoterSet actual) {
        return known.hasQuorumId()
                && !known.getQuorumId().equals(actual.getQuorumId())
                && !actual.getAddressesMap()
                        .keySet()
                        .containsAll(known.getAddressesMap().keySet());
    }

    static Rejection foreign(String reason) {
        return Rejection.newBuilder().setReason(reason).setForeign(true).build();
    }

    static Rejection lasting(String reason) {
        return Rejection.newBuilder().setReason(reason).build();
    }
}
