// Squares the numbers in a queue until Ctrl-C. Any number of these share the records, even of one partition.
import { connect, fail } from "./millrace.js";

const [broker, topic, groupId] = process.argv.slice(2);
if (!groupId) fail("Usage: node worker.js HOST:PORT TOPIC GROUP");

// One stream is one member of the share group. The broker sends it more records as it settles those that it holds.
const stub = connect("QueueService", broker);
const member = stub.receive();
member.write({ join: { groupId, topics: [topic], maxUnsettled: 10 } });

// Closing our side leaves the group, once every settlement has been answered.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => member.end());

try {
  for await (const { records, settled } of member) {
    for (const { refusal } of settled?.refused ?? []) console.error(`Some records may come again: ${refusal.message}`);
    if (member.writableEnded) continue; // What still arrives is released to the other workers.
    if (records) workAndSettle(records);
  }
} catch (error) {
  fail(error.message);
}
stub.close();

function workAndSettle({ topic, partition, records }) {
  const settlements = records.map(({ record: { offset, value } }) => {
    const disposition = work(`${topic}-${partition}@${offset}`, String(value));
    return { topic, partition, offset, disposition };
  });
  member.write({ settle: { settlements } });
}

function work(job, text) {
  if (!/^-?\d+$/.test(text)) {
    // Another attempt would not help. After a failure that may pass, return DISPOSITION_RELEASE instead.
    console.log(`${job}: ${text} is not a number`);
    return "DISPOSITION_REJECT";
  }
  console.log(`${job}: ${text} squared is ${BigInt(text) ** 2n}`);
  return "DISPOSITION_ACCEPT";
}
