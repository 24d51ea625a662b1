package io.millrace.replication;

import io.millrace.metadata.proto.IsrProposal;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.metadata.proto.RemoteLogProposal;
import io.millrace.metadata.proto.ReplicaFault;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import java.util.function.Consumer;

/**
 * Sends what a shard's partitions tell the controller in one turn of the loop as one message: ISR proposals (Kafka's
 * AlterPartition), log reports, replica faults and changes to remote logs.
 */
final class AlterPartitionBatcher {
    /**
     * A message can be lost with its stream, so each item is repeated this often until the metadata shows its effect.
     */
    static final long REPEAT_MS = 500;

    private static final int MAX_ITEMS_PER_MESSAGE = 5000;

    private final CoalescedTask sendTask;
    private final Consumer<PartitionNews> controller;
    private final PartitionNews.Builder news = PartitionNews.newBuilder();

    AlterPartitionBatcher(Loop loop, Consumer<PartitionNews> controller) {
        this.sendTask = new CoalescedTask(loop, this::send);
        this.controller = controller;
    }

    void add(IsrProposal proposal) {
        news.addProposals(proposal);
        onAdded();
    }

    void add(LogReport report) {
        news.addReports(report);
        onAdded();
    }

    void add(ReplicaFault fault) {
        news.addFaults(fault);
        onAdded();
    }

    void add(RemoteLogProposal proposal) {
        news.addRemoteLogs(proposal);
        onAdded();
    }

    private void onAdded() {
        sendTask.request();
        if (size() == MAX_ITEMS_PER_MESSAGE) {
            send();
        }
    }

    private void send() {
        if (size() > 0) {
            controller.accept(news.build());
            news.clear();
        }
    }

    private int size() {
        return news.getProposalsCount() + news.getReportsCount() + news.getFaultsCount() + news.getRemoteLogsCount();
    }
}
