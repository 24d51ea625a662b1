package io.millrace.cli.offsets;

import io.millrace.cli.common.JsonPlan;
import io.millrace.cli.common.JsonPlan.Field;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.TopicPartition;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads kafka-delete-records.sh's JSON. */
final class DeleteRecordsPlan {
    static final String EXAMPLE = "{\"version\":1,\"partitions\":[{\"topic\":\"t\",\"partition\":0,\"offset\":10}]}";

    private static final Field<Long> OFFSET =
            new Field<>("offset", plan -> plan.number(-1, Long.MAX_VALUE, "a whole number from 0, or -1 for the end"));

    private DeleteRecordsPlan() {}

    /** The first offset to keep in each partition, in the file's order. */
    static Map<TopicPartition, Long> read(PlanFile file) {
        var offsets = new LinkedHashMap<TopicPartition, Long>();
        JsonPlan.partitions(file, EXAMPLE, OFFSET).forEach((name, entry) -> offsets.put(name, entry.get(OFFSET)));
        return offsets;
    }
}
