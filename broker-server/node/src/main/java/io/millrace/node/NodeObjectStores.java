package io.millrace.node;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.remote.store.DirectoryStore;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.ObjectStores;
import io.millrace.remote.store.S3Access;
import io.millrace.remote.store.S3Store;
import io.millrace.remote.store.StoreUrl;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A broker's real object stores. Their threads start on demand, end when idle, and never hold up a stop. */
final class NodeObjectStores implements ObjectStores, AutoCloseable {
    private static final int OTHER_THREADS = 8;
    private static final long IDLE_THREAD_SECONDS = 60;

    private final S3Access s3;
    private final Map<StoreWork, ThreadPoolExecutor> pools = new EnumMap<>(StoreWork.class);

    NodeObjectStores(NodeConfig config) {
        this.s3 = RemoteSettings.s3Access(config);
        for (StoreWork work : StoreWork.values()) {
            var pool = new ThreadPoolExecutor(
                    1,
                    1,
                    IDLE_THREAD_SECONDS,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    new ThreadFactoryBuilder()
                            .setDaemon(true)
                            .setNameFormat("millrace-store-" + work.name().toLowerCase(Locale.ROOT) + "-%d")
                            .build(),
                    new ThreadPoolExecutor.DiscardPolicy());
            pool.allowCoreThreadTimeOut(true);
            pools.put(work, pool);
        }
        resize(config);
    }

    void resize(NodeConfig config) {
        pools.forEach((work, pool) -> {
            int threads = switch (work) {
                case UPLOAD -> config.get(RemoteSettings.COPIER_THREADS);
                case READ -> RemoteSettings.readerThreads(config);
                case RESTORE, MAINTENANCE -> OTHER_THREADS;
            };
            // The maximum may never be below the core size. With an unbounded queue, only the core size counts.
            pool.setMaximumPoolSize(Math.max(threads, pool.getMaximumPoolSize()));
            pool.setCorePoolSize(threads);
        });
    }

    @Override
    public ObjectStore open(StoreUrl url) {
        return url instanceof StoreUrl.Bucket bucket
                ? new S3Store(bucket, s3)
                : new DirectoryStore(((StoreUrl.Directory) url).path());
    }

    @Override
    public Executor poolFor(StoreWork work) {
        return requireNonNull(pools.get(work));
    }

    /** Interrupts nothing, since an interrupt would close the segment file that an upload is reading. */
    @Override
    public void close() {
        for (ThreadPoolExecutor pool : pools.values()) {
            pool.shutdown();
            pool.getQueue().clear();
        }
    }
}
