package io.millrace.metadata.controller;

import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import org.jspecify.annotations.Nullable;

/** Decides whether a broker process may register under its broker id, or keep it. */
final class RegistrationCheck {
    private RegistrationCheck() {}

    /**
     * Returns the rejection, or null if the process may have the id.
     *
     * @param holderLinked whether the process that is registered under the id is still connected
     */
    static @Nullable Rejection check(ClusterImage image, Hello hello, boolean holderLinked) {
        BrokerRegistration registering = MetadataProtos.registration(hello.getRegistration());
        int id = registering.brokerId();
        RegisteredBroker holder = image.broker(id);
        RegisteredBroker former = image.lastKnownBroker(id);
        if (holder == null && former != null) {
            return checkReregistration(former, registering);
        }
        if (holder == null) {
            // A broker that the metadata does not know would delete its partitions, as if their topics were deleted.
            return hello.getHoldsPartitions()
                    ? permanent("the cluster's metadata has never known broker " + id + ", yet its log directories hold"
                            + " partitions; restore the metadata, or move those partitions away")
                    : null;
        }
        if (holder.registration().incarnation().equals(registering.incarnation())) {
            return null;
        }
        if (hello.getRegistered()) {
            return permanent("another process has registered as broker " + id + "; give each node its own node.id");
        }
        // Log directories are locked while in use, so a process that has the holder's directories has outlived it.
        boolean outlived =
                registering.directoryIds().equals(holder.registration().directoryIds());
        // A registration must quote the holder's broker epoch, which a first rejection tells it. So a delayed Hello
        // from a dead process cannot replace a live broker.
        boolean knowsHolder = hello.getHolderEpoch() == holder.epoch();
        if (holderLinked || !knowsHolder || (holder.isActive() && !outlived)) {
            return Rejection.newBuilder()
                    .setReason("node.id " + id + " belongs to a live broker at "
                            + holder.registration().interBrokerAddress())
                    .setTemporary(true)
                    .setHolderEpoch(holder.epoch())
                    .setControllerEpoch(image.controllerEpoch())
                    .setHistoryId(image.historyId())
                    .build();
        }
        return null;
    }

    /** A decommissioned broker that its service manager restarts must not be given replicas again. */
    private static @Nullable Rejection checkReregistration(RegisteredBroker former, BrokerRegistration registering) {
        if (former.draining()
                && registering.directoryIds().equals(former.registration().directoryIds())) {
            return permanent("broker " + former.id()
                    + " was decommissioned; to use it again, empty its log directories and format them");
        }
        return registering.incarnation().equals(former.registration().incarnation())
                ? permanent("broker " + former.id() + " has been removed from the cluster")
                : null;
    }

    /** False for a quorum that the same nodes have founded anew, since the earlier one cannot exist beside it. */
    static boolean isDifferentQuorum(VoterSet known, VoterSet actual) {
        return known.hasQuorumId()
                && !known.getQuorumId().equals(actual.getQuorumId())
                && !actual.getAddressesMap()
                        .keySet()
                        .containsAll(known.getAddressesMap().keySet());
    }

    static Rejection foreign(String reason) {
        return Rejection.newBuilder().setReason(reason).setForeign(true).build();
    }

    static Rejection permanent(String reason) {
        return Rejection.newBuilder().setReason(reason).build();
    }
}
