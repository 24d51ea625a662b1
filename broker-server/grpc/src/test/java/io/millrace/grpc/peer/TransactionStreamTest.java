package io.millrace.grpc.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.core.proto.PeerStamp;
import io.millrace.runtime.ManualLoop;
import io.millrace.runtime.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Both ends of the stream, joined directly. */
class TransactionStreamTest {
    private final ManualLoop loop = new ManualLoop(0);
    private final List<PeerCalls> messages = new ArrayList<>();
    private final List<CompletableFuture<Outcome<PeerStamp>>> served = new ArrayList<>();
    private boolean isClosed;

    @Test
    void theRequestsOfOneTurnShareAMessageAndAreAnsweredInAnyOrder() {
        TransactionStreamClient client = connect("cluster");
        var first = client.send(PeerCall.getDefaultInstance());
        var second = client.send(PeerCall.getDefaultInstance());
        loop.advance(0);
        assertThat(messages)
                .singleElement()
                .extracting(PeerCalls::getCallsCount)
                .isEqualTo(2);

        served.get(1).complete(Outcome.ok(PeerStamp.newBuilder().setSequence(9).build()));
        loop.advance(0);
        assertThat(first).isNotDone();
        assertThat(second.getNow(null).value().getSequence()).isEqualTo(9);

        served.get(0).complete(Outcome.refused(ErrorCode.PRODUCER_FENCED, "why"));
        loop.advance(0);
        assertThat(first.getNow(null)).hasToString("PRODUCER_FENCED: why");
        assertThat(isClosed).isFalse();
    }

    @Test
    void aMessageHoldsAHundredRequestsAtMost() {
        TransactionStreamClient client = connect("cluster");

        IntStream.range(0, 250).forEach(each -> client.send(PeerCall.getDefaultInstance()));
        loop.advance(0);

        assertThat(messages).extracting(PeerCalls::getCallsCount).containsExactly(100, 100, 50);
    }

    @Test
    void abandoningOneRequestClosesTheStreamAndFailsTheOthers() {
        TransactionStreamClient client = connect("cluster");
        var abandoned = client.send(PeerCall.getDefaultInstance());
        var other = client.send(PeerCall.getDefaultInstance());
        loop.advance(0);

        abandoned.cancel(false);

        assertThat(isClosed).isTrue();
        assertThat(other.getNow(null).error()).isEqualTo(ErrorCode.LEADERSHIP_LOST);
    }

    @Test
    void aBrokerOfAnotherClusterIsNotServed() {
        var result = connect("another").send(PeerCall.getDefaultInstance());

        loop.advance(0);

        assertThat(served).isEmpty();
        assertThat(result.getNow(null).isOk()).isFalse();
    }

    private TransactionStreamClient connect(String clientsClusterId) {
        return new TransactionStreamClient(loop, clientsClusterId, 2, this::accept, () -> isClosed = true);
    }

    private Pipe<PeerCalls> accept(Pipe<PeerAnswers> answers) {
        Pipe<PeerCalls> server = new TransactionStreamServer(
                        loop,
                        "cluster",
                        call -> {
                            served.add(new CompletableFuture<>());
                            return served.get(served.size() - 1);
                        },
                        answers)
                .calls();
        return Pipe.into(
                loop,
                message -> {
                    messages.add(message);
                    server.send(message);
                },
                server::close);
    }
}
