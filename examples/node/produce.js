// Writes each of its last arguments as a record, and prints where it landed.
import { promisify } from "node:util";
import { connect, fail } from "./millrace.js";

const [broker, topic, ...values] = process.argv.slice(2);
if (values.length === 0) fail("Usage: node produce.js HOST:PORT TOPIC VALUE...");

const stub = connect("RecordService", broker);
const produce = promisify(stub.produce.bind(stub));

const records = values.map((value) => ({ value: Buffer.from(value) }));
const { positions } = await produce({ topic, records }).catch((error) => fail(error.message));

for (const [i, { partition, offset }] of positions.entries()) {
  console.log(`${values[i]} -> ${topic}-${partition}@${offset}`);
}
stub.close();
