package io.millrace.metadata.controller;

import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import org.jspecify.annotations.Nullable;

/** Whether a process may take, or keep, a broker id. */
final class RegistrationCheck {
    private RegistrationCheck() {}

    /**
     * Returns the objection, if there is one.
     *
     * @param holderLinked whether the process that has the id now is still connected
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
            // It would take every partition that it holds for a deleted one.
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
        // Directories are locked while in use, so whoever has the holder's has outlived it.
        boolean outlived =
                registering.directoryIds().equals(holder.registration().directoryIds());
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

    /** A quorum founded anew by the very same nodes is no rival: the earlier one cannot exist beside it. */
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
