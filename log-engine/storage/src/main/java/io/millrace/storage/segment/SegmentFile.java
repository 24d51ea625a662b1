package io.millrace.storage.segment;

import io.millrace.storage.io.DiskFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A segment's file: opened on demand, and kept open while anyone uses it. It may be closed with unflushed data, because
 * the flush point is tracked by offset and a sync through a new handle covers earlier writes. Thread-safe.
 */
public final class SegmentFile extends SecondChanceQueue.Entry {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentFile.class);

    private final LogResources resources;
    private volatile Path path;
    private volatile @Nullable Handle handle;
    private volatile boolean isLeased;
    private int leases;
    private int leasedEnd;
    private boolean shouldClose;
    private boolean isRetired;
    private volatile @Nullable IOException syncFailure;

    public SegmentFile(LogResources resources, Path path) {
        this.resources = resources;
        this.path = path;
        resources.openFiles().noteExisting(1);
    }

    /** One opening of the file. After a move between log directories, the former one lasts as long as its users. */
    private static final class Handle {
        final DiskFile file;
        int users;

        Handle(DiskFile file) {
            this.file = file;
        }
    }

    /** Keeps the file open until it is closed. */
    public final class Use implements AutoCloseable {
        private final Handle used;

        private Use(Handle used) {
            this.used = used;
        }

        public DiskFile file() {
            return used.file;
        }

        /** Keeps the file open beyond this use, until {@link #endLease}. */
        public void beginLease(int endPosition) {
            synchronized (SegmentFile.this) {
                used.users++;
                if (leases++ == 0) {
                    isLeased = true;
                    resources.openFiles().noteLeased(1);
                }
                leasedEnd = Math.max(leasedEnd, endPosition);
            }
        }

        public void endLease() {
            synchronized (SegmentFile.this) {
                if (--leases == 0) {
                    isLeased = false;
                    leasedEnd = 0;
                    resources.openFiles().noteLeased(-1);
                }
                release(used);
            }
        }

        @Override
        public void close() {
            release(used);
        }
    }

    public Path path() {
        return path;
    }

    /** Under the lock, so that nobody opens the old name meanwhile. */
    synchronized void moveTo(Path target) throws IOException {
        resources.disk().move(path, target);
        path = target;
    }

    /** The log has moved to another log directory, so later uses open the copy there. Leases stay valid. */
    public synchronized void reopenIn(Path directory) {
        path = directory.resolve(path.getFileName());
        Handle former = handle;
        handle = null;
        if (former != null) {
            closeIfDue(former);
        }
    }

    public Use use() throws IOException {
        boolean wasCounted;
        Handle opened;
        synchronized (this) {
            wasCounted = handle != null && !shouldClose;
            opened = acquire();
        }
        if (wasCounted) {
            markUsed();
        } else {
            resources.openFiles().noteOpened(this);
        }
        return new Use(opened);
    }

    public boolean isOpen() {
        return handle != null;
    }

    /** After a failed sync the kernel may drop the pages and report success next time, so the failure is final. */
    public void sync() throws IOException {
        if (syncFailure != null) {
            throw new IOException("An earlier sync of " + path + " failed", syncFailure);
        }
        try (Use use = use()) {
            try {
                use.file().sync();
            } catch (IOException e) {
                syncFailure = e;
                throw new IOException("Cannot sync " + path + ": " + e.getMessage(), e);
            }
        }
    }

    public boolean mayBeLeasedToConsumer() {
        return isLeased || !resources.openFiles().isLeasedOut();
    }

    synchronized boolean mayBeLeasedBeyond(int position) {
        return leasedEnd > position;
    }

    synchronized void closeWhenIdle() {
        shouldClose = true;
        if (handle != null) {
            closeIfDue(handle);
        }
    }

    /** Refuses new uses, since the path may come to name another file. */
    void retire() {
        synchronized (this) {
            if (!isRetired) {
                resources.openFiles().noteExisting(-1);
            }
            isRetired = true;
            closeWhenIdle();
        }
        resources.openFiles().forget(this);
    }

    private Handle acquire() throws IOException {
        if (isRetired) {
            throw new LogChangedException(path);
        }
        Handle opened = handle;
        if (opened == null) {
            opened = new Handle(open());
            handle = opened;
        }
        shouldClose = false;
        opened.users++;
        return opened;
    }

    private DiskFile open() throws IOException {
        try {
            return resources.disk().open(path);
        } catch (NoSuchFileException e) {
            var missing = new CorruptLogException(path, 0, "the file is missing");
            missing.initCause(e);
            throw missing;
        }
    }

    private synchronized void release(Handle used) {
        used.users--;
        closeIfDue(used);
    }

    /** Under the lock: closing trims reserved space, which must not overlap with appends through a new handle. */
    private void closeIfDue(Handle opened) {
        boolean isCurrent = opened.equals(handle);
        if (opened.users > 0 || (isCurrent && !shouldClose)) {
            return;
        }
        if (isCurrent) {
            handle = null;
        }
        try {
            opened.file.close();
        } catch (IOException e) {
            LOG.warn("Cannot close {}: {}", path, e.toString());
        }
    }
}
