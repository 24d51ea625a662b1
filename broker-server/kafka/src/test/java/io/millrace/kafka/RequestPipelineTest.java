package io.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.request.RequestContext;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RequestPipelineTest {
    private static final int SMALL = 8;

    private final RequestPipeline pipeline = new RequestPipeline();
    private final List<InFlightRequest> started = new ArrayList<>();

    @Test
    void producesOverlapAndFinishInOrder() {
        add(2, ApiKey.PRODUCE, SMALL);
        assertThat(startAll()).isEqualTo(2);

        answer(1);
        assertThat(pipeline.finishNext()).isNull();
        answer(0);
        assertThat(List.of(pipeline.finishNext(), pipeline.finishNext())).isEqualTo(started);
    }

    @Test
    void anyOtherRequestRunsAlone() {
        add(1, ApiKey.PRODUCE, SMALL);
        add(1, ApiKey.FETCH, SMALL);
        add(1, ApiKey.PRODUCE, SMALL);

        for (int i = 0; i < 3; i++) {
            assertThat(startAll()).isOne();
            answer(i);
            pipeline.finishNext();
        }
        assertThat(pipeline.isEmpty()).isTrue();
    }

    @Test
    void producesAreBoundedInNumber() {
        add(256 + 63, ApiKey.PRODUCE, SMALL);
        assertThat(startAll()).isEqualTo(256);
        assertThat(pipeline.isBackedUp()).isFalse();

        add(1, ApiKey.PRODUCE, SMALL);
        assertThat(pipeline.isBackedUp()).isTrue();
    }

    @Test
    void aProduceBeyondTheBoundInBytesStillRunsButAlone() {
        add(2, ApiKey.PRODUCE, 9 * 1024 * 1024);

        assertThat(startAll()).isOne();
        assertThat(pipeline.isBackedUp()).isTrue();
    }

    private void add(int count, ApiKey api, int bytes) {
        for (int i = 0; i < count; i++) {
            pipeline.add(Unpooled.wrappedBuffer(new byte[bytes]).setShort(0, api.id()), 0);
        }
    }

    private int startAll() {
        int before = started.size();
        for (InFlightRequest next = pipeline.startNext(this::start);
                next != null;
                next = pipeline.startNext(this::start)) {
            started.add(next);
        }
        return started.size() - before;
    }

    private InFlightRequest start(ByteBuf frame) {
        return new InFlightRequest(
                frame, new RequestContext(frame.nioBuffer(), null, null, null), new CompletableFuture<>());
    }

    private void answer(int index) {
        started.get(index).response().complete(null);
    }
}
