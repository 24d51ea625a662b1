package io.millrace.client.serialization;

import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.specific.SpecificRecordBase;

/** As much of a generated class as Avro needs. */
public final class Order extends SpecificRecordBase {
    public static final Schema SCHEMA$ = SchemaBuilder.record(Order.class.getName())
            .fields()
            .requiredString("item")
            .endRecord();

    private Object item;

    @Override
    public Schema getSchema() {
        return SCHEMA$;
    }

    @Override
    public Object get(int field) {
        return item;
    }

    @Override
    public void put(int field, Object value) {
        item = value;
    }
}
