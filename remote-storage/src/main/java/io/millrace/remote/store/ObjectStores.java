package io.millrace.remote.store;

import java.util.concurrent.Executor;

/** How a broker reaches object stores, and the threads that wait for them. A node gives it real ones, a simulation others. */
public interface ObjectStores {
    /** Each kind of work has its own threads, so that none queues behind another. */
    enum StoreWork {
        UPLOAD,
        READ,
        RESTORE,
        /** Checks of the store, deletions, listings and the manifests of cuts. */
        MAINTENANCE
    }

    /** Does not block. The caller closes it. */
    ObjectStore open(StoreUrl url);

    Executor poolFor(StoreWork work);
}
