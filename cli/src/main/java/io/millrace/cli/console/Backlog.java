package io.millrace.cli.console;

import io.millrace.v1.NewRecord;
import java.util.ArrayList;
import java.util.List;

/** Records that have been read and not yet sent. Whatever gathers during one write goes out in the next. */
final class Backlog {
    /** Beyond this the reader waits. */
    private static final int MAX_BYTES = 4 << 20;

    /** A record, and the number of the line it came from. */
    record Entry(long line, NewRecord record) {
        /** No less than the framing of a record in a batch. */
        private static final int OVERHEAD_BYTES = 32;

        int sizeInBytes() {
            return record.getSerializedSize() + OVERHEAD_BYTES;
        }
    }

    private List<Entry> entries = new ArrayList<>();
    private int bytes;
    private boolean hasEnded;

    synchronized void add(Entry entry) throws InterruptedException {
        while (bytes >= MAX_BYTES) {
            wait();
        }
        entries.add(entry);
        bytes += entry.sizeInBytes();
        notifyAll();
    }

    synchronized void end() {
        hasEnded = true;
        notifyAll();
    }

    /** Waits for at least one entry; returns none once the input has ended and all is taken. */
    synchronized List<Entry> takeAll() throws InterruptedException {
        while (entries.isEmpty() && !hasEnded) {
            wait();
        }
        List<Entry> taken = entries;
        entries = new ArrayList<>();
        bytes = 0;
        notifyAll();
        return taken;
    }
}
