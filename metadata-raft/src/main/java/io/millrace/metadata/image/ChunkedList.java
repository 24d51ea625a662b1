package io.millrace.metadata.image;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/** An immutable list that is as quick to read as an array, and of which a changed copy shares all but one chunk. */
final class ChunkedList<T> extends AbstractList<T> implements RandomAccess {
    private static final int CHUNK_SIZE = 128;

    /** Every chunk but the last is full. */
    private final Object[][] chunks;

    private final int size;

    private ChunkedList(Object[][] chunks, int size) {
        this.chunks = chunks;
        this.size = size;
    }

    static <T> ChunkedList<T> copyOf(List<T> elements) {
        if (elements instanceof ChunkedList<T> chunked) {
            return chunked;
        }
        var list = new ChunkedList<T>(new Object[0][], 0);
        for (T element : elements) {
            list = list.with(list.size, element);
        }
        return list;
    }

    @Override
    @SuppressWarnings("unchecked")
    public T get(int index) {
        return (T) chunks[Objects.checkIndex(index, size) / CHUNK_SIZE][index % CHUNK_SIZE];
    }

    @Override
    public int size() {
        return size;
    }

    /** Replaces an element, or adds the next one. */
    ChunkedList<T> with(int index, T element) {
        int chunk = Objects.checkIndex(index, size + 1) / CHUNK_SIZE;
        int slot = index % CHUNK_SIZE;
        Object[] before = chunk < chunks.length ? chunks[chunk] : new Object[0];
        Object[][] changed = Arrays.copyOf(chunks, Math.max(chunks.length, chunk + 1));
        changed[chunk] = Arrays.copyOf(before, Math.max(before.length, slot + 1));
        changed[chunk][slot] = element;
        return new ChunkedList<>(changed, Math.max(size, index + 1));
    }
}
