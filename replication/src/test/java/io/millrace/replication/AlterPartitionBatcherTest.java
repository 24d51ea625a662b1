package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.proto.IsrProposal;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.metadata.proto.ReplicaFault;
import io.millrace.runtime.ManualLoop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AlterPartitionBatcherTest {
    private final ManualLoop loop = new ManualLoop(0);
    private final List<PartitionNews> sent = new ArrayList<>();
    private final AlterPartitionBatcher batcher = new AlterPartitionBatcher(loop, sent::add);

    @Test
    void oneTurnOfTheLoopSendsOneMessage() {
        batcher.add(IsrProposal.getDefaultInstance());
        batcher.add(LogReport.getDefaultInstance());
        batcher.add(ReplicaFault.getDefaultInstance());
        loop.advance(0);

        assertThat(sent)
                .extracting(news -> List.of(news.getProposalsCount(), news.getReportsCount(), news.getFaultsCount()))
                .containsExactly(List.of(1, 1, 1));
    }

    @Test
    void aLargeBatchIsSplit() {
        for (int partition = 0; partition < 12_000; partition++) {
            batcher.add(IsrProposal.newBuilder().setPartition(partition).build());
        }
        loop.advance(0);

        assertThat(sent).extracting(PartitionNews::getProposalsCount).containsExactly(5000, 5000, 2000);
    }
}
