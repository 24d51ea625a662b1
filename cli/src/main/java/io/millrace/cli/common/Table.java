package io.millrace.cli.common;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Columns, padded as Kafka's tools pad them: on the right, and the last one too. */
public final class Table {
    /**
     * A column of {@code width}. If it {@code grows}, it widens to its longest cell; otherwise such a cell overflows.
     */
    public record Column(String heading, int width, boolean grows) {
        public static Column atLeast(int width, String heading) {
            return new Column(heading, width, true);
        }

        public static Column fixed(int width, String heading) {
            return new Column(heading, width, false);
        }
    }

    private final List<Column> columns;
    private final String betweenCells;
    private final String lineEnd;
    private final List<List<String>> rows = new ArrayList<>();

    private Table(List<Column> columns, String betweenCells, String lineEnd) {
        this.columns = List.copyOf(columns);
        this.betweenCells = betweenCells;
        this.lineEnd = lineEnd;
        rows.add(columns.stream().map(Column::heading).toList());
    }

    /** A blank between cells, as kafka-consumer-groups.sh prints. */
    public static Table spaced(List<Column> columns) {
        return new Table(columns, " ", "\n");
    }

    /** Columns as wide as their longest cells and a tab after each, as kafka-transactions.sh prints. */
    public static Table tabbed(String... headings) {
        return new Table(
                Arrays.stream(headings).map(text -> Column.atLeast(0, text)).toList(), "\t", "\t\n");
    }

    /** A null is shown as a dash. */
    public Table row(@Nullable Object... cells) {
        if (cells.length != columns.size()) {
            throw new IllegalArgumentException(cells.length + " cells for " + columns.size() + " columns");
        }
        rows.add(Arrays.stream(cells)
                .map(cell -> cell == null ? "-" : cell.toString())
                .toList());
        return this;
    }

    /** The headings and the rows, each with its line end. */
    public String text() {
        int[] widths = IntStream.range(0, columns.size()).map(this::widthOf).toArray();
        var text = new StringBuilder();
        for (List<String> row : rows) {
            for (int i = 0; i < widths.length; i++) {
                String cell = row.get(i);
                text.append(cell)
                        .append(" ".repeat(Math.max(0, widths[i] - cell.length())))
                        .append(i == widths.length - 1 ? lineEnd : betweenCells);
            }
        }
        return text.toString();
    }

    private int widthOf(int index) {
        Column column = columns.get(index);
        return column.grows()
                ? rows.stream().mapToInt(row -> row.get(index).length()).reduce(column.width(), Math::max)
                : column.width();
    }
}
