package io.millrace.cli.common;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import io.millrace.client.TopicPartition;
import io.millrace.common.Text;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the JSON files of Kafka's tools: a version and one list of entries. Ambiguous input is refused. */
public final class JsonPlan {
    /** Reads the value that comes next. */
    public interface Value<T> {
        T readFrom(JsonPlan plan) throws IOException;
    }

    public record Field<T>(String name, Value<T> value) {}

    public static final Field<String> TOPIC = new Field<>("topic", JsonPlan::text);
    static final Field<Integer> PARTITION = new Field<>("partition", JsonPlan::index);

    private static final Field<Long> VERSION = new Field<>("version", plan -> plan.number(1, 1, "1"));
    private static final Pattern PLACE = Pattern.compile("at line \\d+ column \\d+");

    private final PlanFile file;
    private final JsonReader in;

    private JsonPlan(PlanFile file) {
        this.file = file;
        this.in = new JsonReader(new StringReader(file.text()));
        in.setStrictness(Strictness.STRICT);
    }

    /** The entries of the named list, each with those of {@code fields} that it has. Other fields are ignored. */
    public static List<Entry> entries(PlanFile file, String example, String listName, Field<?>... fields) {
        var plan = new JsonPlan(file);
        var list = new Field<>(listName, listOf(each -> each.entry(fields)));
        try {
            List<Entry> entries = plan.entry(VERSION, list).find(list);
            if (plan.in.peek() != JsonToken.END_DOCUMENT || entries == null) {
                throw file.invalid("it must be one object with \"" + listName + "\", as in " + example);
            }
            return entries;
        } catch (IOException | IllegalStateException e) {
            Matcher place = PLACE.matcher(plan.in.toString());
            throw file.invalid((e instanceof IOException ? "it is not valid JSON" : "it has the wrong shape")
                    + (place.find() ? " " + place.group() : "") + "; write it as in " + example);
        }
    }

    /** The entries of the list "partitions", in the file's order. A partition that is listed twice is refused. */
    public static Map<TopicPartition, Entry> partitions(PlanFile file, String example, Field<?>... otherFields) {
        var fields = new ArrayList<Field<?>>(List.of(TOPIC, PARTITION));
        fields.addAll(List.of(otherFields));
        var named = new LinkedHashMap<TopicPartition, Entry>();
        for (Entry entry : entries(file, example, "partitions", fields.toArray(Field<?>[]::new))) {
            var name = new TopicPartition(entry.get(TOPIC), entry.get(PARTITION));
            if (named.put(name, entry) != null) {
                throw file.invalid("it names " + name + " twice; keep one entry, with no duplicate");
            }
        }
        return named;
    }

    public static <T> Value<List<T>> listOf(Value<T> element) {
        return plan -> {
            var elements = new ArrayList<T>();
            plan.in.beginArray();
            while (plan.in.hasNext()) {
                elements.add(element.readFrom(plan));
            }
            plan.in.endArray();
            return elements;
        };
    }

    public String text() throws IOException {
        return in.nextString();
    }

    /** A partition's number or a broker's id. */
    public int index() throws IOException {
        return (int) number(0, Integer.MAX_VALUE, "a whole number from 0");
    }

    /** A quoted number must be plain digits: in a spreadsheet's "1.000", the period may separate thousands. */
    public long number(long least, long most, String wanted) throws IOException {
        String field = place();
        boolean isQuoted = in.peek() == JsonToken.STRING;
        String text = in.nextString();
        try {
            long number = isQuoted ? Long.parseLong(text) : new BigDecimal(text).longValueExact();
            if (number >= least && number <= most) {
                return number;
            }
        } catch (NumberFormatException | ArithmeticException e) {
            throw invalidValue(field, wanted, text);
        }
        throw invalidValue(field, wanted, text);
    }

    private Entry entry(Field<?>... fields) throws IOException {
        var entry = new Entry(place());
        Set<String> seen = new HashSet<>();
        in.beginObject();
        while (in.hasNext()) {
            String name = in.nextName();
            if (!seen.add(name)) {
                throw file.invalid(place() + " is given twice; keep one");
            }
            Field<?> field = named(name, fields);
            if (field == null) {
                in.skipValue();
            } else {
                entry.values.put(name, field.value().readFrom(this));
            }
        }
        in.endObject();
        return entry;
    }

    private static @Nullable Field<?> named(String name, Field<?>... fields) {
        for (Field<?> field : fields) {
            if (field.name().equals(name)) {
                return field;
            }
        }
        return null;
    }

    private CommandFailure invalidValue(String field, String wanted, String text) {
        return file.invalid(field + " must be " + wanted + ", not " + Text.quote(text));
    }

    private String place() {
        String path = in.getPath();
        return path.substring(Math.min(path.length(), "$.".length()));
    }

    /** One JSON object. */
    public final class Entry {
        private final String place;
        private final Map<String, Object> values = new LinkedHashMap<>();

        private Entry(String place) {
            this.place = place;
        }

        /** Fails the command if the field is missing. */
        public <T> T get(Field<T> field) {
            T value = find(field);
            if (value == null) {
                throw file.invalid(place + " has no \"" + field.name() + "\"");
            }
            return value;
        }

        @SuppressWarnings("unchecked") // The value was read by this very field, so it has the field's type.
        public <T> @Nullable T find(Field<T> field) {
            return (T) values.get(field.name());
        }
    }
}
