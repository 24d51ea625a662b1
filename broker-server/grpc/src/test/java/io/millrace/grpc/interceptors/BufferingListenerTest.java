package io.millrace.grpc.interceptors;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ServerCall;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BufferingListenerTest {
    private final BufferingListener<String> listener = new BufferingListener<>();
    private final List<String> events = new ArrayList<>();

    @Test
    void theServiceGetsWhatArrivedDuringAuthenticationFirstAndInOrder() {
        listener.onReady();
        listener.onMessage("early");

        listener.start(() -> {
            // As gRPC does when a starting service asks for its first request.
            listener.onMessage("while starting");
            return new Service();
        });
        listener.onHalfClose();

        assertThat(events).containsExactly("ready", "early", "while starting", "half close");
    }

    @Test
    void noServiceStartsForACallThatWasCancelled() {
        listener.onCancel();

        listener.start(() -> {
            events.add("started");
            return new Service();
        });

        assertThat(events).isEmpty();
    }

    private final class Service extends ServerCall.Listener<String> {
        @Override
        public void onReady() {
            events.add("ready");
        }

        @Override
        public void onMessage(String request) {
            events.add(request);
        }

        @Override
        public void onHalfClose() {
            events.add("half close");
        }
    }
}
