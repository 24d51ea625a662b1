package io.millrace.system.benchmark;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;

/** The figures of both products side by side, in Markdown. */
final class ComparisonTable {
    private final List<Product> products;
    private final Map<String, Map<Product, Figure>> rows = new LinkedHashMap<>();

    private final Set<String> alone = new HashSet<>();
    private final Map<String, Integer> shards = new HashMap<>();

    /** The products that were run: where one of them has no figure, it failed. */
    ComparisonTable(List<Product> products) {
        this.products = products;
    }

    void addKafkas(Figure figure) {
        add(Product.KAFKA, figure);
    }

    /** {@code shardCount} is that of each broker, and absent if no broker ran. */
    void addMillraces(Figure figure, OptionalInt shardCount, boolean runsOnKafka) {
        add(Product.MILLRACE, figure);
        shardCount.ifPresent(count -> shards.put(figure.name(), count));
        if (!runsOnKafka || figure.isCount()) {
            alone.add(figure.name());
        }
    }

    private void add(Product product, Figure figure) {
        rows.computeIfAbsent(figure.name(), name -> new EnumMap<>(Product.class))
                .put(product, figure);
    }

    @Override
    public String toString() {
        var text = new StringBuilder("| Figure | Shards | Millrace | Kafka | Lead |\n|---|--:|--:|--:|--:|\n");
        rows.forEach((name, figures) -> {
            Figure ours = figures.get(Product.MILLRACE);
            Figure kafkas = figures.get(Product.KAFKA);
            String lead =
                    ours == null || kafkas == null ? "" : String.format(Locale.ROOT, "%.2f", ours.leadOver(kafkas));
            text.append("| %s | %s | %s | %s | %s |\n"
                    .formatted(
                            name,
                            Objects.toString(shards.get(name), ""),
                            cell(Product.MILLRACE, ours),
                            alone.contains(name) ? "" : cell(Product.KAFKA, kafkas),
                            lead));
        });
        return text.toString();
    }

    private String cell(Product product, Figure figure) {
        if (figure == null) {
            return products.contains(product) ? "failed" : "";
        }
        return format(figure.value());
    }

    static String format(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
    }
}
