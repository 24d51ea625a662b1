// Prints records as a member of a group, until Ctrl-C. The next member goes on after the last one printed.
import { connect, fail } from "./millrace.js";

const [broker, topic, groupId] = process.argv.slice(2);
if (!groupId) fail("Usage: node consume.js HOST:PORT TOPIC GROUP");

// One stream is one member. The broker heartbeats for it, and follows leaders when they move.
const stub = connect("GroupService", broker);
const member = stub.consume();
member.write({ join: { groupId, topics: [topic], start: "BOUNDARY_EARLIEST" } });

// Closing our side leaves the group, once every commit has been answered.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => member.end());

try {
  for await (const { records, revoked, committed } of member) {
    if (committed?.refusal) console.error(`A commit was refused: ${committed.refusal.message}`);
    if (member.writableEnded) continue; // What still arrives is left to the next member.
    if (records) printAndCommit(records);
    if (revoked) member.write({ release: revoked }); // All that was printed is committed already.
  }
} catch (error) {
  fail(error.message);
}
stub.close();

function printAndCommit({ topic, partition, records, nextOffset }) {
  for (const { offset, value } of records) console.log(`${topic}-${partition}@${offset}: ${value}`);
  member.write({ commit: { offsets: [{ topic, partition, offset: nextOffset }] } });
}
