package io.millrace.cli.offsets;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.TopicPartition;
import io.millrace.core.settings.Text;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads kafka-delete-records.sh's JSON. A deletion cannot be undone, so whatever could be read two ways is refused. */
final class DeletionPlan {
    static final String EXAMPLE = "{\"version\":1,\"partitions\":[{\"topic\":\"t\",\"partition\":0,\"offset\":10}]}";

    private static final Pattern PLACE = Pattern.compile("at line \\d+ column \\d+");

    private final PlanFile file;
    private final JsonReader in;
    private final Map<TopicPartition, Long> offsets = new LinkedHashMap<>();

    private DeletionPlan(PlanFile file) {
        this.file = file;
        this.in = new JsonReader(new StringReader(file.text()));
        in.setStrictness(Strictness.STRICT);
    }

    /** The first offset to keep in each partition, in the file's order. */
    static Map<TopicPartition, Long> read(PlanFile file) {
        var plan = new DeletionPlan(file);
        try {
            plan.readDocument();
            return plan.offsets;
        } catch (IOException | IllegalStateException e) {
            Matcher place = PLACE.matcher(plan.in.toString());
            throw file.mistake((e instanceof IOException ? "it is not valid JSON" : "it has the wrong shape")
                    + (place.find() ? " " + place.group() : "") + "; write it as in " + EXAMPLE);
        }
    }

    private void readDocument() throws IOException {
        var seen = new HashSet<String>();
        in.beginObject();
        while (in.hasNext()) {
            switch (nextName(seen)) {
                case "version" -> number(1, 1, "1");
                case "partitions" -> {
                    in.beginArray();
                    while (in.hasNext()) {
                        readEntry();
                    }
                    in.endArray();
                }
                default -> in.skipValue();
            }
        }
        in.endObject();
        if (in.peek() != JsonToken.END_DOCUMENT || !seen.contains("partitions")) {
            throw file.mistake("it must be one object with \"partitions\", as in " + EXAMPLE);
        }
    }

    private void readEntry() throws IOException {
        String entry = place();
        var seen = new HashSet<String>();
        String topic = "";
        long partition = 0;
        long offset = 0;
        in.beginObject();
        while (in.hasNext()) {
            switch (nextName(seen)) {
                case "topic" -> topic = in.nextString();
                case "partition" -> partition = number(0, Integer.MAX_VALUE, "a whole number from 0");
                case "offset" -> offset = number(-1, Long.MAX_VALUE, "a whole number from 0, or -1 for the end");
                default -> in.skipValue();
            }
        }
        in.endObject();
        for (String name : List.of("topic", "partition", "offset")) {
            if (!seen.contains(name)) {
                throw file.mistake(entry + " has no \"" + name + "\"");
            }
        }
        var name = new TopicPartition(topic, (int) partition);
        if (offsets.put(name, offset) != null) {
            throw file.mistake("it names " + name + " twice; keep one entry");
        }
    }

    private String nextName(Set<String> seen) throws IOException {
        String name = in.nextName();
        if (!seen.add(name)) {
            throw file.mistake(place() + " is given twice; keep one");
        }
        return name;
    }

    /** Text must be bare digits: in a spreadsheet's "1.000", the period may separate thousands. */
    private long number(long least, long most, String wanted) throws IOException {
        String field = place();
        boolean isQuoted = in.peek() == JsonToken.STRING;
        String text = in.nextString();
        try {
            long number = isQuoted ? Long.parseLong(text) : new BigDecimal(text).longValueExact();
            if (number >= least && number <= most) {
                return number;
            }
        } catch (NumberFormatException | ArithmeticException e) {
            throw unfit(field, wanted, text);
        }
        throw unfit(field, wanted, text);
    }

    private CommandFailure unfit(String field, String wanted, String text) {
        return file.mistake(field + " must be " + wanted + ", not " + Text.quote(text));
    }

    private String place() {
        return in.getPath().substring("$.".length());
    }
}
