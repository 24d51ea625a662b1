package io.millrace.core.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ReplaceClaim;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreException;
import io.millrace.remote.store.StoreUrl;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Claims the object store for the cluster, and tests that this broker can use it: at the start, now and then, and when
 * it is asked to. Every broker does so, and the controller lets only one claim stand. It runs on one loop.
 */
public final class StoreChecks {
    private static final Logger LOG = LoggerFactory.getLogger(StoreChecks.class);
    private static final long INTERVAL_MS = 30_000;
    private static final long RETRY_MS = 2000;
    private static final byte[] CONTENT = "Millrace\n".getBytes(UTF_8);

    private final BackupContext context;
    private final RemoteStorage storage;
    private final @Nullable StoreUrl url;

    /** The test's object always has one name, so that a store which refuses deletions does not fill up. */
    private final ConcurrencyLimit turns = new ConcurrencyLimit(1);

    private volatile String problem = "";
    private boolean hasPassed;
    private volatile boolean isClosed;

    /** The URL is null on a broker without a store. */
    public StoreChecks(BackupContext context, @Nullable StoreUrl url) {
        this.context = context;
        this.storage = context.storage();
        this.url = url;
    }

    public void start() {
        context.loop().execute(this::checkNowAndThen);
    }

    public void close() {
        isClosed = true;
    }

    /** Empty on a broker without a store. */
    String url() {
        return url == null ? "" : url.toString();
    }

    /** What the last test found wrong, or empty. Any thread may ask. */
    String problem() {
        return problem;
    }

    /** Writes, reads, lists and deletes an object. Any thread may call it. */
    CompletableFuture<Outcome<Done>> check() {
        return inTurn(() -> check(true));
    }

    /**
     * Makes the store this cluster's, though it has the marker of the cluster that this one is a copy of, or none. Any
     * thread may call it.
     */
    CompletableFuture<Outcome<Done>> takeOver() {
        return inTurn(() -> context.then(claim(true), done -> check(true)));
    }

    private void checkNowAndThen() {
        storage.reader().expire();
        if (!isClosed) {
            context.follow(
                    inTurn(() -> check(!hasPassed)),
                    outcome -> context.loop().schedule(outcome.isOk() ? INTERVAL_MS : RETRY_MS, this::checkNowAndThen));
        }
    }

    private CompletableFuture<Outcome<Done>> check(boolean isFull) {
        CompletableFuture<Outcome<Done>> claimed =
                currentClaim().isConfirmed() ? completedFuture(Done.OK) : claim(false);
        return context.then(claimed, done -> {
                    StoreClaim claim = currentClaim();
                    return context.onStore(() -> {
                        storage.checkClaimed(claim);
                        return isFull ? probe() : Done.DONE;
                    });
                })
                .thenApplyAsync(this::remember, context.loop());
    }

    private Outcome<Done> remember(Outcome<Done> outcome) {
        if (outcome.isOk() && !hasPassed) {
            LOG.info("The object store at {} is in use", url);
        } else if (!outcome.isOk() && url != null && problem.isEmpty()) {
            LOG.warn("The object store at {} cannot be used, so records stay on disk: {}", url, outcome.message());
        }
        hasPassed = outcome.isOk();
        problem = url == null ? "" : outcome.message();
        return outcome;
    }

    /** The claim's id commits before its marker is written, so that after a crash the marker is known to be ours. */
    private CompletableFuture<Outcome<Done>> claim(boolean takesOver) {
        Outcome<Done> gate = FeatureGate.OBJECT_STORE.check(context.image().features());
        if (url == null) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_CONFIG,
                    RemoteSettings.whyAbsent(context.config().get()) + "."));
        }
        if (!gate.isOk()) {
            return completedFuture(gate);
        }
        StoreClaim before = currentClaim();
        CompletableFuture<Outcome<Done>> chosen = before.equals(StoreClaim.NONE)
                ? replace(
                        before,
                        new StoreClaim(storage.newNonce(), context.image().version(), false))
                : completedFuture(Done.OK);
        return context.then(chosen, done -> {
            StoreClaim claim = currentClaim();
            return context.then(
                    context.onStore(() -> writeMarker(claim, takesOver)), written -> replace(claim, claim.confirmed()));
        });
    }

    private Done writeMarker(StoreClaim claim, boolean takesOver) throws IOException {
        ObjectStore store = storage.store();
        store.prepare();
        String own = storage.keys().markerOf(claim);
        List<String> markers = store.list(ObjectKeys.CLAIMS).stream()
                .map(ObjectStore.ListedObject::key)
                .toList();
        List<String> others =
                markers.stream().filter(key -> !key.startsWith(own)).toList();
        for (String other : markers.contains(own) ? List.<String>of() : others) {
            if (!storage.keys().isOwnMarker(other)) {
                throw new StoreException(url + " belongs to another cluster, whose marker is " + Text.printable(other)
                        + ". Give each cluster a prefix or directory of its own");
            }
            if (!takesOver) {
                throw new StoreException(url + " belongs to the cluster that this one was copied or recovered from."
                        + " If that cluster will never run again, run: millrace store claim");
            }
        }
        if (!markers.contains(own)) {
            store.put(own, CONTENT);
        }
        if (takesOver) {
            store.delete(others.stream().filter(storage.keys()::isOwnMarker).toList());
        }
        return Done.DONE;
    }

    private Done probe() throws IOException {
        ObjectStore store = storage.store();
        String prefix = storage.keys().probes() + context.metadata().nodeId() + "/";
        String key = prefix + "probe";
        store.put(key, CONTENT);
        ByteBuffer range = ByteBuffer.allocate(CONTENT.length - 2);
        store.read(key, 1, range);
        if (!range.flip().equals(ByteBuffer.wrap(CONTENT, 1, range.limit()))) {
            throw new StoreException("A range of " + key + " is not what was written there");
        }
        if (store.list(prefix).stream().noneMatch(object -> object.key().equals(key))) {
            throw new StoreException("The store does not list " + key + ", which has just been written");
        }
        store.delete(List.of(key));
        return Done.DONE;
    }

    private StoreClaim currentClaim() {
        return context.image().remote().claim();
    }

    private CompletableFuture<Outcome<Done>> replace(StoreClaim expected, StoreClaim wanted) {
        return context.controller()
                .execute(
                        Call.newBuilder()
                                .setReplaceClaim(ReplaceClaim.newBuilder()
                                        .setExpected(RemoteCodec.store(expected))
                                        .setWanted(RemoteCodec.store(wanted))),
                        0);
    }

    private CompletableFuture<Outcome<Done>> inTurn(Supplier<CompletableFuture<Outcome<Done>>> work) {
        return turns.submit(() -> context.then(completedFuture(Done.OK), done -> work.get()));
    }
}
