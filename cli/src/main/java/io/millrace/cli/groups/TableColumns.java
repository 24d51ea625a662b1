package io.millrace.cli.groups;

import io.millrace.cli.common.Table;
import io.millrace.cli.common.Table.Column;
import io.millrace.cli.logging.OneLine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A table whose columns depend on flags. Each column is declared with the function that fills it. */
final class TableColumns<R> {
    private final List<Column> columns = new ArrayList<>();
    private final List<Function<R, @Nullable Object>> cells = new ArrayList<>();

    TableColumns<R> add(Column column, Function<R, @Nullable Object> cell) {
        columns.add(column);
        cells.add(cell);
        return this;
    }

    TableColumns<R> addIf(boolean isShown, Column column, Function<R, @Nullable Object> cell) {
        return isShown ? add(column, cell) : this;
    }

    /** An empty cell is printed as a dash, so that later columns keep their field numbers in awk. */
    String textOf(List<R> rows) {
        Table table = Table.spaced(columns);
        for (R row : rows) {
            table.row(cells.stream().map(cell -> shown(cell.apply(row))).toArray());
        }
        return table.text();
    }

    private static String shown(@Nullable Object value) {
        return value == null || value.toString().isEmpty() ? "-" : OneLine.of(value.toString());
    }
}
