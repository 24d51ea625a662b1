package io.millrace.http.console;

import java.util.List;
import java.util.function.Function;

/** One page of a list that may be long. */
record Page<T>(List<T> rows, int skipped, int total, int pageSize) {
    static <T> Page<T> of(List<T> all, int pageSize, ViewRequest request) {
        // If the list has shrunk below the requested page, the last page is shown.
        int lastPageStart = Math.max(0, all.size() - 1) / pageSize * pageSize;
        int skipped = (int) Math.min(request.number("skip", Integer.MAX_VALUE), lastPageStart);
        return new Page<>(
                all.subList(skipped, Math.min(all.size(), skipped + pageSize)), skipped, all.size(), pageSize);
    }

    <R> Page<R> map(Function<T, R> mapper) {
        return new Page<>(rows.stream().map(mapper).toList(), skipped, total, pageSize);
    }
}
