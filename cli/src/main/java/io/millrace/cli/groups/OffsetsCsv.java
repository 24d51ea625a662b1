package io.millrace.cli.groups;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.TopicPartition;
import io.millrace.common.Text;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What --export writes and --from-file reads: {@code [group,]topic,partition,offset} on each line. */
final class OffsetsCsv {
    private final PlanFile file;
    private final @Nullable String onlyGroup;
    private final Map<String, Map<TopicPartition, Long>> offsets = new TreeMap<>();

    private OffsetsCsv(PlanFile file, @Nullable String onlyGroup) {
        this.file = file;
        this.onlyGroup = onlyGroup;
    }

    static String write(List<NewOffset> offsets, boolean namesGroups) {
        var text = new StringWriter();
        try (var csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(text)) {
            for (NewOffset each : offsets) {
                List<String> cells = List.of(
                        each.group(), each.topic(), String.valueOf(each.partition()), String.valueOf(each.newOffset()));
                csv.writeRecord(cells.subList(namesGroups ? 0 : 1, cells.size()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** By group. A line that names no group is for {@code onlyGroup}, and a mistake without one. */
    static Map<String, Map<TopicPartition, Long>> read(PlanFile file, @Nullable String onlyGroup) {
        var plan = new OffsetsCsv(file, onlyGroup);
        try (CsvReader<CsvRecord> csv = CsvReader.builder()
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(true)
                .ofCsvRecord(file.text())) {
            csv.forEach(plan::add);
        } catch (CsvParseException | IOException e) {
            throw file.invalid("it is not CSV: "
                    + Objects.requireNonNullElse(e.getCause(), e).getMessage());
        }
        return plan.offsets;
    }

    private void add(CsvRecord line) {
        var cells = new ArrayList<>(line.getFields());
        // Spreadsheets pad their rows.
        while (!cells.isEmpty() && cells.get(cells.size() - 1).isBlank()) {
            cells.remove(cells.size() - 1);
        }
        if (cells.isEmpty()) {
            return;
        }
        String place = "line " + line.getStartingLineNumber();
        if (cells.size() != 3 && cells.size() != 4) {
            throw file.invalid(
                    place + " must be TOPIC,PARTITION,OFFSET or GROUP,TOPIC,PARTITION,OFFSET with commas, not "
                            + Text.quote(String.join(",", cells)));
        }
        String group = cells.size() == 4 ? cells.remove(0) : onlyGroup;
        if (offsets.isEmpty() && cells.get(1).strip().equalsIgnoreCase("partition")) {
            return;
        }
        if (group == null) {
            throw file.invalid(place + " names no group, so it needs exactly one --group");
        }
        var partition =
                new TopicPartition(cells.get(0).strip(), (int) number(cells.get(1), "\\d{1,9}", place, "a partition"));
        long offset = number(cells.get(2), "-?\\d{1,18}", place, "an offset");
        Long earlier = offsets.computeIfAbsent(group, name -> new TreeMap<>()).put(partition, offset);
        if (earlier != null && earlier != offset) {
            throw file.invalid(place + " gives " + partition + " a second offset; keep one");
        }
    }

    private long number(String cell, String shape, String place, String meaning) {
        if (!cell.strip().matches(shape)) {
            throw file.invalid(place + " has " + Text.quote(cell) + " for " + meaning + "; write plain digits");
        }
        return Long.parseLong(cell.strip());
    }
}
