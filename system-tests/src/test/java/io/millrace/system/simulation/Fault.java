package io.millrace.system.simulation;

import java.util.EnumSet;
import java.util.Set;

/** One step of a history: something happens to a broker or to the quorum, and then time passes. */
record Fault(Kind kind, int brokerId, int thenMs) {
    enum Kind {
        START,
        HEAL,
        KILL,
        RESTART,
        KILL_ALL,
        STOP,
        PAUSE,
        LOSE_POWER,
        REPLACE_DISK,
        FILL_DISK,
        ISOLATE,
        CUT_FROM_QUORUM,
        CUT_ONE_WAY,
        CONTROLLER_FAILS_OVER,
        CONTROLLER_PAUSES,
        QUORUM_DOWN,
        NEW_PRODUCER,
        REASSIGN,
        CANCEL_MOVES,
        ELECT_PREFERRED,
        DRAIN,
        UNDRAIN,
        BALANCE;

        /** These need a spare broker. */
        static final Set<Kind> ORDERS = EnumSet.range(REASSIGN, BALANCE);
    }

    void strike(SimCluster cluster) {
        SimBroker broker = cluster.broker(brokerId);
        int neighbour = brokerId % cluster.brokers.size() + 1;
        var operator = new SimOperator(cluster);
        switch (kind) {
            case START -> broker.start();
            case HEAL -> cluster.heal();
            case KILL -> broker.kill();
            case RESTART -> {
                broker.kill();
                broker.start();
            }
            case KILL_ALL -> cluster.brokers.forEach(cluster::losePower);
            case STOP -> broker.stop();
            case PAUSE -> broker.process().pause();
            case LOSE_POWER -> cluster.losePower(broker);
            case REPLACE_DISK -> cluster.replaceDisk(broker);
            case FILL_DISK -> broker.fillDisk();
            case ISOLATE -> cluster.network.unplug(brokerId);
            case CUT_FROM_QUORUM -> SimQuorum.HOSTS.forEach(host -> cluster.network.cut(host, brokerId));
            case CUT_ONE_WAY -> cluster.network.cut(brokerId, neighbour);
            case CONTROLLER_FAILS_OVER -> cluster.quorum.failOver();
            case CONTROLLER_PAUSES -> cluster.quorum.pause();
            case QUORUM_DOWN -> cluster.quorum.stop();
            case NEW_PRODUCER -> cluster.addProducer(brokerId % SimCluster.PARTITIONS);
            case REASSIGN -> operator.scatter();
            case CANCEL_MOVES -> operator.cancelMoves();
            case ELECT_PREFERRED -> operator.electPreferred();
            case DRAIN -> operator.drain(brokerId, true);
            case UNDRAIN -> operator.drain(brokerId, false);
            case BALANCE -> operator.releaseAndBalance();
        }
        cluster.time.runFor(thenMs);
    }
}
