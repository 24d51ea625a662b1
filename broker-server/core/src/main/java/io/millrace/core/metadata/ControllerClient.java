package io.millrace.core.metadata;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.link.ControllerLink;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.CatchUp;
import io.millrace.metadata.proto.LoadReport;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Sends requests to the active controller. A response follows its change down the controller link, so this broker's
 * image shows the change by the time that the future completes. A time-out of 0 or less stands for the default.
 */
public final class ControllerClient {
    /** For requests that carry no time-out. It equals the default {@code request.timeout.ms} of Kafka's clients. */
    public static final int DEFAULT_TIMEOUT_MS = 30_000;

    private final ControllerLink link;
    private final MetadataCache metadata;

    public ControllerClient(ControllerLink link, MetadataCache metadata) {
        this.link = link;
        this.metadata = metadata;
    }

    public static long timeoutOrDefault(long timeoutMs) {
        return timeoutMs > 0 ? timeoutMs : DEFAULT_TIMEOUT_MS;
    }

    public CompletableFuture<Outcome<CallReply>> call(Call.Builder call, long timeoutMs) {
        return link.call(call, timeoutOrDefault(timeoutMs));
    }

    public <T> CompletableFuture<Outcome<T>> call(Call.Builder call, long timeoutMs, Function<CallReply, T> decoder) {
        return call(call, timeoutMs).thenApply(response -> response.map(decoder));
    }

    /** For a request whose response holds nothing. */
    public CompletableFuture<Outcome<Done>> execute(Call.Builder call, long timeoutMs) {
        return call(call, timeoutMs, response -> Done.DONE);
    }

    /** An image with every change that had committed before this call, through whichever broker. */
    public CompletableFuture<Outcome<ClusterImage>> currentImage(long timeoutMs) {
        return catchUp(CatchUp.newBuilder(), timeoutMs);
    }

    /** Like {@link #currentImage}, but the controller first commits an entry to prove that it is still active. */
    public CompletableFuture<Outcome<ClusterImage>> provenImage(long timeoutMs) {
        return catchUp(CatchUp.newBuilder().setProveOffice(true), timeoutMs);
    }

    /** Has no response. */
    public void send(LoadReport report) {
        link.send(report);
    }

    /** The defaults for topics that the active controller's own file sets, by key. */
    public Map<String, String> topicDefaults() {
        return link.controllerTopicDefaults();
    }

    private CompletableFuture<Outcome<ClusterImage>> catchUp(CatchUp.Builder request, long timeoutMs) {
        return call(Call.newBuilder().setCatchUp(request), timeoutMs, response -> metadata.image());
    }
}
