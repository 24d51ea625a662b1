package io.millrace.core.link.source;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;

/** What links work with on one loop. */
public record LinkContext(
        MetadataCache metadata, ControllerClient controller, PeerNetwork peers, SourceClients sources, Loop loop)
        implements BackgroundWork {

    public CompletableFuture<Outcome<CallReply>> change(long linkId, ChangeLink.Builder change, long timeoutMs) {
        return controller.call(Call.newBuilder().setChangeLink(change.setLinkId(linkId)), timeoutMs);
    }

    /** The same result, or a time-out. The work goes on. Call it on the loop. */
    public <T> CompletableFuture<Outcome<T>> within(long timeoutMs, CompletableFuture<Outcome<T>> work) {
        CompletableFuture<Outcome<T>> result = work.copy();
        Loop.Timer timer = loop.schedule(
                timeoutMs,
                () -> result.complete(Outcome.refused(
                        ErrorCode.REQUEST_TIMED_OUT, "The source has not answered within " + timeoutMs + " ms.")));
        return result.whenCompleteAsync((outcome, failure) -> timer.cancel(), loop);
    }
}
