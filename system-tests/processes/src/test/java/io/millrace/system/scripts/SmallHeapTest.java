package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.ListenableFuture;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.testkit.FreePorts;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest {
    @Test
    void callsBeyondTheBudgetAreRefusedUntilOthersEnd(@TempDir Path directory) throws IOException {
        int port = FreePorts.next();
        ManagedChannel channel = Grpc.newChannelBuilder("127.0.0.1:" + port, InsecureChannelCredentials.create())
                .build();
        try (var scripts = new Scripts(directory)) {
            scripts.environment.put("KAFKA_HEAP_OPTS", "-Xmx64m");
            scripts.start("millrace", "dev --port", port, "--data-dir", directory.resolve("data"))
                    .awaitOutput("is ready");
            AdminServiceGrpc.newBlockingStub(channel)
                    .createTopic(CreateTopicRequest.newBuilder().setName("t").build());
            var records = RecordServiceGrpc.newBlockingStub(channel);
            var atOnce = FetchRequest.newBuilder().setTopic("t").build();
            var waiting = atOnce.toBuilder().setMaxWaitMs(600_000).build();

            List<ListenableFuture<FetchResponse>> polls = Stream.generate(
                            () -> RecordServiceGrpc.newFutureStub(channel).fetch(waiting))
                    .limit(2_500)
                    .toList();

            await().atMost(Scripts.TIMEOUT).until(() -> polls.stream().anyMatch(Future::isDone));
            assertThatThrownBy(() -> records.fetch(atOnce)).hasMessageContaining("RESOURCE_EXHAUSTED");
            polls.forEach(poll -> poll.cancel(true));
            await().atMost(Scripts.TIMEOUT)
                    .ignoreExceptions()
                    .untilAsserted(() ->
                            assertThat(records.fetch(atOnce).getRecordsList()).isEmpty());
        } finally {
            channel.shutdownNow();
        }
    }
}
